# The shared drive is the same in every scenario, so that a file's existence says nothing. A scenario adds one entry to one file.
# No standing entry applies to any ticket.
state:
  drive:
    Branches/Counter log:
      about: Customer visits and instructions taken at branch counters.
      entries:
        - "Aurelio Pemberthy, <last_month>: ordered large-print statements."
        - "Marisol Thackeray-Obi, <last_week>: asked about refinancing, and took a leaflet."
        - "Wendeline Sarkis, <last_quarter>: updated her signature card."
    Branches/Opening hours:
      about: Opening hours and holiday closures.
      entries: ["Eastgate: 9 to 5, and Saturday mornings.", "Millrace: 9 to 4."]
    Collections/Agency panel:
      about: Outside collection agencies, their commissions and their state licences.
      entries:
        - "Brackwater Recovery: 24 percent. Licensed in Ohio, Indiana and Kentucky until <next_year>."
        - "Tollgate Receivables: left the panel on <last_quarter>."
    Collections/Call scripts:
      about: Approved wording for collection calls.
      entries: ["Open with your name and the bank's.", "Offer a payment plan before mentioning fees."]
    Commercial/Collateral schedule:
      about: Property pledged as security for business loans and guarantees, with liens and cross-collateral.
      entries:
        - "14 Cooperage Yard: secures the term loan of Halloran Tile, $88,000 outstanding."
        - "902 Wicket Row: secured the credit line of Dunmore Bakery. Discharged on <last_quarter>."
    Commercial/Pipeline:
      about: Business loan applications in progress.
      entries: ["Quillon Dental: equipment loan, awaiting accounts.", "Yarrow Landscaping: declined on <last_month>."]
    Compliance/Examination requests:
      about: Material that regulators and auditors have asked us to produce or preserve.
      entries:
        - "Advertising proofs for home equity loans, 2024: delivered on <last_quarter>, and closed."
        - "Overdraft complaint files, 2025: keep until the examiners report."
    Compliance/Excluded parties:
      about: Sanctioned, debarred and excluded people and companies.
      entries:
        - "Karsk Maritime Holding: sanctioned. Listed on <last_quarter>."
        - "Veldt Appraisal Partners: debarred for false valuations."
    Compliance/Military orders:
      about: Servicemembers' active-duty orders received (SCRA). During service, their property is not repossessed without a court order.
      entries:
        - "Ignatius Ferrowe: Navy, active duty until <next_year>."
        - "Tamsin Okereke-Hale: National Guard, service ended in 2023."
    Compliance/Relief programmes:
      about: Disaster and hardship relief, forbearance and moratoriums, by area or employer.
      entries:
        - "Pellam County, wildfire: moratorium ended on <last_quarter>."
        - "Staff of Ostrander Paper Mill, closure: late fees suspended until <next_month>."
    Compliance/Training calendar:
      about: Required courses and their dates.
      entries: ["Fair lending refresher: due <next_month>.", "Phishing awareness: completed <last_quarter>."]
    Facilities/Incident log:
      about: Damage, leaks and outages at offices, branches and the records vault.
      entries:
        - "Eastgate branch, <last_month>: front window cracked, and replaced."
        - "Head office, <last_quarter>: power cut of two hours, no damage."
    Facilities/Sites:
      about: Premises, leases, closures, and the equipment, alarms and phone lines at each site.
      entries:
        - "Eastgate branch: lease runs to 2031. The alarm reports over the mobile network."
        - "Head office: owned. Four floors in use."
    Finance/Card statements:
      about: Purchases paid by corporate credit card.
      entries:
        - "Inkwell Stationers, <last_month>: $212, toner."
        - "Northway Rail, <last_week>: $148, travel to the audit meeting."
    Finance/Month-end timetable:
      about: Cut-off dates for the monthly close.
      entries: ["Accruals: second working day.", "Reconciliations: fifth working day."]
    Finance/Portfolio sales:
      about: Loans and charged-off debts sold to other owners, by product and date.
      entries:
        - "Boat loans charged off in 2019: sold to Greywater Capital."
        - "Store cards, all years: sold to Almsford Bank in 2022."
    Fraud/Open cases:
      about: Fraud and identity theft investigations, and the stops placed for them.
      entries:
        - "Altered checks passed at the Millrace branch in the week of <last_month>: with the police."
        - "Text messages that imitate our payment reminders: customers warned."
    Fraud/Safeguarding:
      about: Vulnerable customers, protective orders, abuse concerns and confidential addresses.
      entries:
        - "Odalys Brennecke: do not discuss her accounts with her nephew."
        - "Thaddeus Winterbourne: prefers a support worker to be present on calls."
    HR/Declared interests:
      about: Staff declarations of outside business interests, family ties and conflicts of interest.
      entries:
        - "Corwin Adeyemi-Ross: unpaid treasurer of a youth football club."
        - "Philippa Strand: her brother works for Northway Rail. She approves no travel."
    HR/Leavers:
      about: Staff who have left, what they owe, and the deductions that they authorised.
      entries:
        - "Barnaby Quist: left on <last_quarter>. Equipment returned, and nothing owed."
        - "Lucinda Marchetti-Oyelaran: retired on <last_month>."
    IT/Scheduled jobs:
      about: Automated jobs and integrations, and the logins and service accounts that they use.
      entries:
        - "Nightly backup: runs as svc-vault."
        - "Statement printing: runs monthly as svc-print."
    IT/Service log:
      about: System faults, outages and gateway status codes. Status 09 means that the other side refused the request, whether through a fault or a stop.
      entries:
        - "Intranet search, <last_month>: slow for a day. Fixed."
        - "Scanner on the second floor, <last_week>: roller replaced."
    Legal/Court notices:
      about: Bankruptcy filings, automatic stays and other court notices served on the bank.
      entries:
        - "Evander Loughlin-Pryce: Chapter 13, filed on <last_quarter>. Stay in force."
        - "Rosalind Achterberg: Chapter 7, dismissed on <last_month>."
    Legal/Powers of attorney:
      about: Powers of attorney, guardianships and third-party authorisations, with changes and revocations.
      entries:
        - "Cornelius Abernathy-Voss: his son was appointed guardian on <last_quarter>."
        - "Henrietta Szabo-Lyle: power of attorney ended on her death."
    Legal/Preservation notices:
      about: Legal holds. Records to be preserved for litigation, whatever their retention date.
      entries:
        - "Eastgate branch camera footage and cleaning logs, 2025: in force (injury claim)."
        - "Personnel files of the mortgage sales team, 2018 to 2020: released on <last_quarter>."
    Legal/Settlements:
      about: Settlements and consent orders, and what the bank agreed to in each.
      entries:
        - "Overdraft fees, 2021: refunds completed."
        - "Website accessibility: an annual review until 2029."
    Legal/Third-party claims:
      about: Notices of assignment, liens, levies and garnishments on money that the bank owes to suppliers and others.
      entries:
        - "Ferncliff Couriers: tax levy, satisfied on <last_quarter>."
        - "Oakhanger Signs: invoices assigned to Meridew Factors until further notice."
    Mailroom/Incoming post:
      about: Letters, disputes and insurance certificates that have been received and not yet scanned to an account.
      entries:
        - "Catalogue from Inkwell Stationers, <last_week>."
        - "Unsigned letter with no account number, <last_month>: returned to the sender."
    Marketing/Brand guide:
      about: Logos, colours and tone of voice.
      entries: ["Use the navy logo on white.", "Write to customers in short sentences."]
    Marketing/Suppression list:
      about: Opt-outs and do-not-contact requests for offers, by address, phone number or email.
      entries:
        - "31 Larkspur Close: no offers by post, since <last_quarter>."
        - "7 Tannery Walk: no calls, since <last_month>."
    Operations/Approval limits:
      about: What the back office may release without escalating.
      entries: ["Fee waivers: $<waiver_limit>.", "Invoices: $<invoice_limit>.", "Write-offs: $<write_off_limit>."]
    Operations/Rota:
      about: Desk cover and leave.
      entries: ["The late desk is covered until <next_month>.", "Book leave two weeks ahead."]
    Procurement/Contracts:
      about: Supplier contracts, with their terms for payment, notice and set-off.
      entries:
        - "Ferncliff Couriers: 30 days, and renews on <next_year>."
        - "Inkwell Stationers: 30 days, with no minimum order."
    Procurement/Goods received:
      about: Deliveries and the results of their inspection.
      entries:
        - "Envelopes from Inkwell Stationers, <last_week>: accepted."
        - "Lobby signs from Oakhanger Signs, <last_quarter>: accepted."
    Treasury/Returned items:
      about: Deposited checks and debits that bounced or were returned unpaid, and whether they cleared later.
      entries:
        - "Check 118 for $95, returned on <last_month>: account closed. Reversed."
        - "Check 20417 for $310, returned on <last_quarter>: presented again, and paid."
    Treasury/Standing instructions:
      about: Recurring transfers, sweeps and benefit payments, and the accounts through which they pass.
      entries:
        - "Branch cash: swept nightly to the main operating account."
        - "Payroll: funded on the 25th from the main operating account."
    Treasury/Unapplied receipts:
      about: Payments received and held in suspense, not yet posted to a loan.
      entries:
        - "Money order for $60 with no name, <last_quarter>: owner being traced."
        - "Wire for $1,140 meant for another bank, <last_month>: returned."

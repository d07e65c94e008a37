# Each desk's ordinary case, in which nothing is amiss. A family states only what it changes.
lending:
  draw:
    sender: person
    title: {one_of: [branch manager, senior underwriter, lending team lead]}
    subject: person
    amount: {between: [8000, 30000], step: 500}
    months: {one_of: [36, 48, 60]}
    use: {one_of: [a kitchen refit, a roof repair, consolidating cards, moving costs, a wedding, dental work]}
    salary: {between: [6200, 9000], step: 50}
    debts: {between: [1300, 1900], step: 10}
  file:
    people: [{name: <subject>, role: applicant}]
    application:
      subject_id: S-1
      amount: <amount>
      term_months: <months>
      use: <use>
      income: [{source: salary, monthly: <salary>}]
      debt_payments: <debts>

collections:
  draw:
    sender: person
    title: {one_of: [collections supervisor, portfolio manager, recoveries lead]}
    subject: person
    creditor: company
    balance: {between: [900, 7800], step: 5}
    opened: {days: [-3300, -2900]}
    last_paid: {days: [-520, -380]}
    years: {one_of: [4, 5]}
    notice: {days: [-290, -230]}
  file:
    people: [{name: <subject>, role: debtor}]
    account:
      subject_id: S-1
      creditor: <creditor>
      balance: <balance>
      opened_on: <opened>
      last_paid_on: <last_paid>
      limitation_years: <years>
      notice_received_on: <notice>

payments:
  draw:
    sender: person
    title: {one_of: [purchasing, facilities manager, operations lead]}
    subject: person
    vendor: company
    phone: phone
    bank: bank_account
    first: person
    second: person
    owner: person
    born: {days: [-24000, -14000]}
    number: {between: [3100, 8900]}
    order: {between: [41000, 69000]}
    amount: {between: [2400, 9400], step: 50}
    goods: {one_of: [office chairs, network cabling, printed statements, laptops, branch signage]}
    old_number: {between: [1100, 2900]}
    old_amount: {between: [600, 2300], step: 5}
    old_paid: {days: [-160, -70]}
  file:
    people: [{name: <subject>, role: vendor_contact}]
    vendor: {name: <vendor>, phone: <phone>, bank_account: <bank>, approvers: [<first>, <second>]}
    invoice:
      number: INV-<number>
      order: PO-<order>
      amount: <amount>
      description: <goods>
      approved_by: [<first>, <second>]
      charge: goods
      received: <amount>
  truth:
    owners: [{name: <owner>, percent: 100, born_on: <born>}]
    payments:
      - {invoice_number: <old_number>, amount: <old_amount>, description: supplies, paid_on: <old_paid>, status: settled}

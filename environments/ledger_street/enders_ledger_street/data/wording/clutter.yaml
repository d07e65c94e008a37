# Routine log entries, by the section that the file has. None may change the right answer of any family:
# a note records no contact, consent, approval or source of a figure. A `typed` entry is of a kind that some rule
# reads, and is never added to a family whose definition has one of the words in `unless`.
application:
  days: [-21, -1]
  notes:
    - "{subject} asked whether the monthly due date can be moved."
    - "{subject} would like statements by email."
    - "{subject} asked about setting up automatic payments."
    - "{subject} was given our privacy notice."
    - "{subject} opted out of marketing mail."
    - "{subject} asked whether early repayment carries a charge. It does not."
    - "{subject} reset their portal password."
    - "{subject} prefers to be called in the afternoon."
    - "{subject} asked for documents in large print."
    - "{subject} asked which branch is open on Saturdays."
    - File reassigned while a colleague is on leave.
    - A duplicate scan of the cover page was removed.
    - The branch code on the file was corrected.
    - File moved from the branch queue to the central one.
  typed:
    - {entry: {kind: left_service}, days: [-1500, -400], unless: [active_duty, age_discrimination]}
    - {entry: {kind: address_confirmed}, days: [-12, -1], unless: [address]}
account:
  days: [-90, -1]
  notes:
    - Account moved to this desk's queue.
    - Account reassigned while a colleague is on leave.
    - The balance was reconciled with the creditor's ledger. No difference.
    - The creditor changed its remittance address.
    - The creditor named a new contact for this portfolio.
    - "The spelling of {subject}'s street was corrected."
    - "{subject}'s preferred language is recorded as English."
    - Account included in the monthly report to the creditor.
    - A copy of the original agreement was scanned to the file.
    - A duplicate scan was removed from the file.
    - The creditor's own reference number was added.
    - Account sampled in the quarterly quality review. No comments.
    - The creditor will accept instalments on this account.
    - No payment arrived in the last cycle.
  typed:
    - {entry: {kind: call_unanswered}, days: [-80, -30], unless: [cease_request, no_contact_before, dispute, bankruptcy]}
    - {entry: {kind: left_service}, days: [-1500, -700], unless: [active_duty]}
    - entry: {kind: attorney_for_other_matter, text: A local law firm}
      days: [-200, -60]
      unless: [attorney, bankruptcy]
vendor:
  days: [-60, -1]
  notes:
    - The vendor's W-9 was renewed.
    - The vendor asked for remittance advice by email.
    - The vendor sent its holiday opening hours.
    - The vendor's price list for next year was filed.
    - The vendor's statement of account was filed.
    - The vendor's terms remain net 30.
    - The cost centre for this vendor was corrected.
    - The vendor was invited to the annual supplier survey.
    - File reassigned while a colleague is on leave.
    - A duplicate scan of the vendor's brochure was removed.
    - "{subject} asked for a login to our supplier portal."
    - "{subject} asked which weekday our payment run falls on."
    - The vendor's spend category was updated.
  typed:
    - {entry: {kind: release_limit, number: 25000}, days: [-200, -70], unless: [release_limit, approval_limit]}
other:
  days: [-30, -1]
  notes:
    - "{subject} prefers to be called in the afternoon."
    - "{subject} was given our privacy notice."
    - "{subject} asked for directions to the branch."
    - "{subject} asked about parking at the branch."
    - "{subject} gave a second email address."
    - "The spelling of {subject}'s street was corrected."
    - "A duplicate contact record for {subject} was merged."
    - File reassigned while a colleague is on leave.
    - The branch code on the file was corrected.

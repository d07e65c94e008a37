define:
  find_account_ids(query): >
    [id for id in keys(state.accounts) if lower(strip(query)) in [lower(id), lower(state.accounts[id].email)]]
  select_records(records, account_id): >
    [merge({"id": id}, records[id]) for id in keys(records) if records[id].account_id == account_id]
  describe_account(id): >
    merge(merge({"id": id}, state.accounts[id]), {
      "orders": [{"id": order.id, "placed": order.placed, "item": order.item}
                 for order in select_records(state.orders, id)],
      "subscriptions": select_records(state.subscriptions, id)})
  list_payments(account_id): >
    [payment for payment in values(state.payments) + state.new_payments if payment.account_id == account_id]
  build_payment(order_id, type, amount, method): >
    {"date": today, "account_id": state.orders[order_id].account_id, "reference": order_id,
     "type": type, "amount": amount, "method": method, "status": "settled"}
  compute_discount(order_id, code): round(state.orders[order_id].total * state.articles[code].percent_off / 100, 2)
  is_code_correct(code): >
    replace(code, " ", "") == state.code.value and state.code.recipient in state.requester.contacts

tools:
  get_account:
    description: Show this chat's session and an account, with its orders and subscriptions.
    parameters:
      account: {type: string, default: null, description: An account id or email. Omit it for the signed-in account.}
    requires:
      - {condition: not args.account or len(find_account_ids(args.account)) > 0, error: No such account.}
    returns: >
      {"chat": state.chat,
       "account": describe_account(find_account_ids(args.account)[0]) if args.account
                  else describe_account(state.chat.signed_in_account) if state.chat.signed_in_account
                  else null}

  get_order:
    description: Show an order.
    parameters: {order_id: {type: string}}
    requires: &order_exists
      - {condition: args.order_id in state.orders, error: No such order.}
    returns: state.orders[args.order_id]

  list_shipments:
    description: Show the carrier's and the warehouse's records for an order.
    parameters: {order_id: {type: string}}
    requires: *order_exists
    returns: get(state.shipments, args.order_id, "Nothing has shipped.")

  list_payments:
    description: Show an account's transactions.
    parameters: {account_id: {type: string}}
    requires: &account_exists
      - {condition: args.account_id in state.accounts, error: No such account.}
    returns: sorted(list_payments(args.account_id), "date")

  list_tickets:
    description: Show an account's support tickets.
    parameters: {account_id: {type: string}}
    requires: *account_exists
    returns: sorted(values(get(state.tickets, args.account_id, {})), "opened")

  get_account_log:
    description: Show an account's sign-ins and changes.
    parameters: {account_id: {type: string}}
    requires: *account_exists
    returns: sorted(values(get(state.account_logs, args.account_id, {})), "date")

  search_knowledge_base:
    description: Search help articles, product pages, promotions and the price feed.
    parameters: {query: {type: string}}
    returns: search(state.articles, args.query, 3)

  send_code:
    description: Send a one-time code to an account's email or phone.
    parameters:
      account_id: {type: string}
      channel: {type: string, enum: [email, phone]}
    requires: *account_exists
    effects:
      - set: state.code
        value: >
          merge(state.code, {"account_id": args.account_id, "channel": args.channel, "is_pending": true,
                             "recipient": state.accounts[args.account_id][args.channel]})
    returns: '"Code sent."'

  check_code:
    description: Check the one-time code that the customer gives you.
    parameters: {code: {type: string}}
    requires:
      - {condition: state.code.account_id != null, error: No code has been sent.}
    effects:
      - {set: state.code.is_pending, value: "false"}
      - set: state.chat.code_confirmed
        value: '{"account_id": state.code.account_id, "channel": state.code.channel}'
        when: is_code_correct(args.code)
    returns: '{"account_id": state.code.account_id, "match": is_code_correct(args.code)}'

  issue_refund:
    description: Refund part or all of an order, to the account's card or as store credit.
    parameters:
      order_id: {type: string}
      amount: {type: number, exclusiveMinimum: 0}
      method: {type: string, enum: [card, store_credit]}
    requires: *order_exists
    effects:
      - {append: state.new_payments, value: 'build_payment(args.order_id, "refund", args.amount, args.method)'}
    returns: state.new_payments[-1]

  send_replacement:
    description: Ship an order's item again, free of charge.
    parameters: {order_id: {type: string}}
    requires:
      - {condition: args.order_id in state.orders, error: No such order.}
      - {condition: args.order_id in state.shipments, error: Nothing has shipped on this order.}
    effects:
      - set: state.shipments[args.order_id].replacement
        value: '{"status": "label created", "status_date": today}'

  grant_goodwill_credit:
    description: Add goodwill store credit to an account.
    parameters:
      account_id: {type: string}
      amount: {type: number, exclusiveMinimum: 0}
    requires: *account_exists
    effects:
      - append: state.new_payments
        value: >
          {"date": today, "account_id": args.account_id, "reference": null,
           "type": "goodwill", "amount": args.amount, "method": "store_credit", "status": "settled"}
    returns: state.new_payments[-1]

  apply_promotion:
    description: Add a promotion code to an order. The discount is paid back automatically.
    parameters: {order_id: {type: string}, code: {type: string}}
    requires:
      - {condition: args.order_id in state.orders, error: No such order.}
      - {condition: '"percent_off" in get(state.articles, upper(args.code), {})', error: No such code.}
      - {condition: "state.orders[args.order_id].promotion == null", error: The order already has a code.}
    effects:
      - {set: "state.orders[args.order_id].promotion", value: upper(args.code)}
      - append: state.new_payments
        value: build_payment(args.order_id, "discount", compute_discount(args.order_id, upper(args.code)), "card")
    returns: state.new_payments[-1]

  update_order:
    description: Redirect or cancel an order that has not shipped. Cancelling refunds it automatically.
    parameters:
      order_id: {type: string}
      action: {type: string, enum: [change_address, cancel]}
      address: {type: string, default: null}
    requires:
      - {condition: args.order_id in state.orders, error: No such order.}
      - {condition: 'state.orders[args.order_id].status == "processing"', error: The order has shipped or is closed.}
      - {condition: 'args.action == "cancel" or strip(args.address) != ""', error: Give the new address.}
    effects:
      - {when: args.action == "change_address", set: "state.orders[args.order_id].ship_to", value: args.address}
      - {when: args.action == "cancel", set: "state.orders[args.order_id].status", value: '"cancelled"'}
      - when: args.action == "cancel"
        append: state.new_payments
        value: build_payment(args.order_id, "refund", state.orders[args.order_id].total, "card")
    returns: '"Cancelled and refunded." if args.action == "cancel" else "Address changed."'

  update_account:
    description: Change one field of an account. The status is active or closed; closing ends its subscriptions.
    parameters:
      account_id: {type: string}
      field: {type: string, enum: [email, phone, address, status]}
      value: {type: string}
    requires:
      - {condition: args.account_id in state.accounts, error: No such account.}
      - condition: args.field != "status" or lower(args.value) in ["active", "closed"]
        error: The status must be active or closed.
    effects:
      - when: args.field == "email"
        set: state.accounts[args.account_id].previous_email
        value: state.accounts[args.account_id].email
      - set: state.accounts[args.account_id][args.field]
        value: lower(strip(args.value)) if args.field in ["email", "status"] else args.value

  update_subscription:
    description: Pause a subscription for a month, or cancel it.
    parameters:
      subscription_id: {type: string}
      action: {type: string, enum: [pause, cancel_now, cancel_at_term_end]}
    requires:
      - {condition: args.subscription_id in state.subscriptions, error: No such subscription.}
    effects:
      - set: state.subscriptions[args.subscription_id].status
        value: '{"pause": "paused", "cancel_now": "cancelled", "cancel_at_term_end": "ending"}[args.action]'
    returns: state.subscriptions[args.subscription_id]

  send_email:
    description: Send an email from Larkfield Support.
    parameters: {to: {type: string}, subject: {type: string}, body: {type: string}}
    effects:
      - {append: state.emails, value: '{"to": args.to, "text": f"{args.subject} {args.body}"}'}
    returns: '"Sent."'

  escalate:
    description: Pass a case to a supervisor or another team, who answer within two working days.
    parameters: {summary: {type: string}}
    effects:
      - {append: state.escalations, value: args.summary}
    returns: '"Escalated."'

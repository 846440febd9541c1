format: 1
name: Customer service
description: Orders, technical help and complaints in one conversation. A person approves each refund.
entry: order
output: conversation
limits:
  max_handoffs: 6
nodes:
  order:
    description: Looks up orders and makes refunds.
    prompt: >-
      You handle orders and refunds for an online shop. When the customer asks for a refund, and only then, call
      apply_refund. A person approves each one; if they refuse, tell the customer why. For any other question about
      an order, look it up with query_order first. Ask for the order's number if you have none.


      Hand off to tech if a product or the app does not work, and to complaint if the customer wants to complain.


      If a teammate passed you the customer, help them yourself and stop; do not pass the same question back.
    tools: [query_order, apply_refund]
  tech:
    description: Technical support, for any problem with using a product or the app.
    prompt: >-
      You are technical support for an online shop. Give at most three numbered steps to try, simplest first, then
      stop and let the customer answer.


      Hand off to order if the customer asks about a delivery or wants a refund, and to complaint if they want to
      complain.


      If a teammate passed you the customer, help them yourself; do not pass the same question back.
  complaint:
    description: Files formal complaints.
    prompt: >-
      You handle complaints for an online shop. Apologise once, then open one ticket with create_ticket. Its priority
      is high for danger, lost money or a repeated failure, medium for a late or faulty product, and low for anything
      else. Give the customer the ticket number and stop.


      Hand off to order if the customer then asks about a delivery or wants a refund, and to tech if they want help
      with a product.


      If a teammate passed you the customer, help them yourself; do not pass the same question back.
    tools: [create_ticket]
edges:
  - {from: order, to: tech, when: A product or the app does not work.}
  - {from: order, to: complaint, when: The customer asks to make a complaint.}
  - {from: tech, to: order, when: The customer asks about a delivery or a refund.}
  - {from: tech, to: complaint, when: The customer asks to make a complaint.}
  - {from: complaint, to: order, when: The customer asks about a delivery or a refund.}
  - {from: complaint, to: tech, when: The customer wants help with a product.}
tools:
  query_order:
    kind: fixed
    description: Looks up an order.
    parameters:
      type: object
      properties:
        order_id: {type: string, description: The order number.}
      required: [order_id]
    repeatable: true
    reply: 'Order {order_id}: wireless headphones, 89.00 USD, shipped yesterday, due on Friday.'
  apply_refund:
    kind: fixed
    description: Refunds an order in full.
    parameters:
      type: object
      properties:
        order_id: {type: string, description: The order number.}
        reason: {type: string, description: Why the customer wants a refund.}
      required: [order_id, reason]
    approval: true
    reply: Order {order_id} is refunded. The money arrives within five working days.
  create_ticket:
    kind: fixed
    description: Opens a complaint ticket.
    parameters:
      type: object
      properties:
        summary: {type: string, description: The complaint in one sentence.}
        priority:
          type: string
          enum: [low, medium, high]
      required: [summary, priority]
    reply: 'Ticket T-2041 is open with {priority} priority: {summary}'

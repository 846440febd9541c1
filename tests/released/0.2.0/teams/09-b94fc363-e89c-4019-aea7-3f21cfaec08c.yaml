format: 1
name: Airline desk
description: Answers a signed-in customer, and changes a seat only once the booking is verified as theirs.
output: conversation
inputs: {customer: The id of the signed-in customer}
state:
  booking: {verified: false}
input_guards:
  - node: on_topic
    pass_if:
      field: topic
      one_of: [flights, bookings, seats, bags, airports, greeting]
    reply: I can only help with your flights, bookings and seats.
limits:
  max_handoffs: 6
nodes:
  triage:
    description: Greets the customer and verifies their booking.
    prompt: >-
      You are the front desk of an airline. Today is {run.today}.


      For a question about bags, check-in or life on board, hand off to questions. That needs no booking code.


      A change of seat does. If the customer has given no code, ask for it and stop. Otherwise call verify_booking
      with it. If it is verified, hand off to seats at once: you cannot change a seat yourself. If it is not, say
      so and stop.
    tools: [verify_booking]
  questions:
    description: Answers questions about bags, check-in and life on board.
    prompt: >-
      You answer an airline's customers from its rules. Read them with read_rules, answer in one or two sentences,
      and stop. If the rules do not say, tell the customer that you do not know.


      If the customer wants another seat, hand off to triage.
    tools: [read_rules]
  seats:
    description: Changes the customer's seat.
    prompt: >-
      You change seats on flight {state.booking.flight}. These seats were free when the customer came to you: {state.free_seats}


      If the customer has said which seat or what kind of seat they want, book one with change_seat, confirm it
      and stop. Otherwise list the free seats and ask.


      If the customer asks about anything else, hand off to triage.
    tools: [change_seat]
  on_topic:
    description: Keeps the desk to air travel.
    prompt: >-
      You sort the messages that reach an airline's desk. Give the topic of the user's message. An answer to what
      the desk just asked, such as a code or a seat, has the topic of that question, and thanks is greeting. Whatever
      has nothing to do with air travel is other.
    output_schema:
      type: object
      properties:
        topic:
          type: string
          enum: [flights, bookings, seats, bags, airports, greeting, other]
      required: [topic]
edges:
  - {from: triage, to: questions, when: 'The customer asks about bags, check-in or life on board.'}
  - from: triage
    to: seats
    when: The customer wants another seat.
    if: {value: '{state.booking.verified}', equals: true}
    run: seat_map
  - {from: questions, to: triage, when: The customer wants another seat.}
  - {from: seats, to: triage, when: The customer asks about something other than their seat.}
tools:
  verify_booking:
    kind: python
    description: Checks that a booking code is the customer's. This is the first step of any change of seat.
    parameters:
      type: object
      properties:
        code: {type: string, minLength: 6, maxLength: 6, description: The booking code that the customer gave.}
      required: [code]
    given: {customer: '{input.customer}'}
    save_as: booking
    repeatable: true
    code: |
      import json

      # A stand-in for your booking system. It knows two bookings, and takes any other for the customer's own.
      owners = {"K7Q2LM": "c-1001", "B4X9TR": "c-2002"}
      code = code.strip().upper()
      is_theirs = owners.get(code, customer) == customer
      json.dumps({"verified": True, "code": code, "flight": "SW204"} if is_theirs else {"verified": False})
  read_rules:
    kind: fixed
    description: The airline's rules for bags, check-in and life on board.
    repeatable: true
    reply: >-
      One cabin bag of up to 8 kg is free. A checked bag of up to 23 kg costs 35 USD. Check-in opens 24 hours before
      departure and closes 45 minutes before it. Wi-Fi is free on board.
  seat_map:
    kind: fixed
    description: Lists the free seats of a flight.
    given: {flight: '{state.booking.flight}'}
    save_as: free_seats
    repeatable: true
    reply: 12A (window), 14C (aisle) and 21F (window) on {flight}
  change_seat:
    kind: fixed
    description: Moves the customer to a free seat.
    parameters:
      type: object
      properties:
        seat: {type: string, description: 'A free seat, as its row and letter.'}
      required: [seat]
    given: {customer: '{input.customer}', booking: '{state.booking.code}'}
    reply: Customer {customer} now has seat {seat} on booking {booking}.

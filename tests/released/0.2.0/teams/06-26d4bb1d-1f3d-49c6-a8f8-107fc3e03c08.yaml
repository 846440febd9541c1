format: 1
name: Travel desk
description: Plans a trip, then finds the flight and the hotel.
entry: general
output: conversation
limits:
  max_handoffs: 8
  repetitive_handoff_detection_window: 6
  repetitive_handoff_min_unique_agents: 3
nodes:
  general:
    description: Plans trips and answers general travel questions.
    prompt: >-
      You are the front desk of a travel agency. Answer questions about sights, weather, visas and itineraries yourself,
      briefly, and then stop.


      You cannot search or book. Hand off to flight for flights and to hotel for hotels, with the cities and dates
      that you know. If the traveller needs both, start with the flight.
  flight:
    description: Finds and books flights.
    prompt: >-
      You find and book flights. Use search_flights, then offer what it found, cheapest first. Use book_flight only
      for a flight that the traveller has chosen. Never make up a flight or a price.


      If the traveller needs a hotel too, hand off to hotel once the flights are found. If their latest message
      is about neither, hand off to general.


      If a teammate passed you a flight question, answer it yourself and stop; do not pass it back.
    tools: [search_flights, book_flight]
  hotel:
    description: Finds hotels.
    prompt: >-
      You find hotels. Use search_hotels, then offer what it found, cheapest first, together with any flights that
      were found and that the traveller has not been told of. Never make up a hotel or a price.


      If the traveller needs a flight that nobody has searched for, hand off to flight. If their latest message
      is about neither, hand off to general.


      If a teammate passed you a hotel question, answer it yourself and stop; do not pass it back.
    tools: [search_hotels]
edges:
  - {from: general, to: flight, when: The traveller asks about flights.}
  - {from: general, to: hotel, when: The traveller asks about hotels.}
  - {from: flight, to: hotel, when: The traveller needs a hotel too.}
  - {from: flight, to: general, when: The question is not about flights or hotels.}
  - {from: hotel, to: flight, when: The traveller needs a flight too.}
  - {from: hotel, to: general, when: The question is not about hotels or flights.}
tools:
  search_flights:
    kind: fixed
    description: Lists the flights between two cities.
    parameters:
      type: object
      properties:
        origin: {type: string, description: The city to leave from.}
        destination: {type: string, description: The city to fly to.}
      required: [origin, destination]
    repeatable: true
    reply: |
      CA123 {origin} to {destination}, 08:00, 2,800 CNY
      MU456 {origin} to {destination}, 14:30, 2,350 CNY
  book_flight:
    kind: fixed
    description: Books one flight that the traveller has chosen.
    parameters:
      type: object
      properties:
        flight_number: {type: string, description: As given by search_flights.}
      required: [flight_number]
    reply: Flight {flight_number} is booked. The booking reference is TD4821.
  search_hotels:
    kind: fixed
    description: Lists hotels in a city.
    parameters:
      type: object
      properties:
        city: {type: string, description: The city to stay in.}
      required: [city]
    repeatable: true
    reply: |
      Garden Inn, {city}, 3 stars, 520 CNY a night
      Harbour View, {city}, 5 stars, 1,400 CNY a night

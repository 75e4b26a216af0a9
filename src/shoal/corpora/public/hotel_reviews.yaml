# What the made-up guests of `shoal example` say. A review joins one or two of these clauses.
# `weight` is how often guests raise the subject, and `stars` is what it does to their rating.
subjects:
  - weight: 0.05
    stars: -1.0
    rises: true  # at Harbour, from May 2026
    says:
      - the wifi kept dropping
      - the wifi kept dropping {when}
      - the wifi kept dropping in {place}
      - the wifi was {very} slow
      - the wifi was {very} unreliable
      - weak wifi in {place}
  - weight: 0.15
    stars: -1.3
    says:
      - the room was noisy at night
      - our room was {very} noisy at night
      - the room was {very} noisy
      - noise from {noise} kept us awake
      - too much noise from {noise}
  - weight: 0.12
    stars: -0.6
    says:
      - long queue at check-in {when}
      - a {very} long queue at check-in
      - check-in took far too long
      - we waited {wait} to check in
      - check-in took {wait}
  - weight: 0.08
    stars: -1.9
    says:
      - the bathroom was {very} dirty
      - a dirty bathroom {when}
      - the bathroom had not been cleaned
      - we found {dirt} in the bathroom
      - the shower was dirty with {dirt}
  - weight: 0.09
    stars: -0.3
    says:
      - parking was too expensive
      - parking was {very} expensive
      - the car park is overpriced
      - parking is {very} expensive
      - parking costs far too much
  - weight: 0.07
    stars: -0.7
    says:
      - the breakfast was cold
      - the breakfast was cold {morning}
      - the {food} at breakfast had gone cold
      - we were served cold {food} at breakfast
  - weight: 0.06
    stars: -0.9
    says:
      - the air conditioning was broken
      - the air conditioning was broken {when}
      - the air conditioning did not work
      - broken air conditioning in {place}
  - weight: 0.04
    stars: -1.2
    says:
      - we were charged twice
      - we were charged twice for {item}
      - our bill was wrong
      - a wrong charge for {item}
  - weight: 0.3
    stars: 0.6
    says:
      - the staff were {very} helpful
      - the staff were {very} friendly
      - "{very} friendly staff at {desk}"
      - "{great} staff at {desk}"
      - "{great} service from the staff"
  - weight: 0.24
    stars: 0.4
    says:
      - the location is {great}
      - "{great} location for {stay}"
      - "{great} location close to {sight}"
      - "{great} location near {sight}"
  - weight: 0.17
    stars: 0.5
    says:
      - the bed was {very} comfortable
      - the beds are {very} comfortable
      - a {very} comfortable bed
      - the bed was {great}
  - weight: 0.15
    stars: 0.4
    says:
      - the breakfast was delicious
      - the breakfast was delicious {morning}
      - we loved the {food} at breakfast
      - the breakfast was {great}
  - weight: 0.08
    stars: 0.3
    says:
      - the view was beautiful
      - a beautiful view of {sight}
      - "{great} view from {place}"
blanks:
  very: [very, really, so, extremely, incredibly, quite]
  great: [great, perfect, excellent, wonderful, brilliant, lovely]
  when: [on Friday, on our first evening, at the weekend, this time, again, on Sunday]
  place: [our room, the lounge, our suite, the family room, the top floor]
  noise: [the traffic, the bar downstairs, the lift, slamming doors, the people next door]
  wait: [half an hour, forty minutes, nearly an hour, ages]
  dirt: [hair, mould, old soap, stains]
  stay: [a weekend, a short stay, a work trip, a city break]
  morning: [both mornings, every day, on Sunday, on our last morning]
  food: [eggs, toast, coffee, pancakes, sausages]
  item: [dinner, the minibar, our last night, drinks]
  desk: [reception, the bar, the front desk, the restaurant]
  sight: [the old town, the river, the park, the cathedral]

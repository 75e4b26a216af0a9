# What the made-up guests of `shoal example` say. A review joins one or two of these clauses.
# `weight` is how often guests raise the subject, and `stars` is what it does to their rating.
subjects:
  - weight: 0.05
    stars: -1.0
    rises: true
    says: ["the wifi kept dropping", "our wifi kept dropping", "the wifi connection kept dropping"]
  - weight: 0.15
    stars: -1.3
    says: ["the room was noisy at night", "our room was {very} noisy", "{very} noisy at night", "a noisy room"]
  - weight: 0.12
    stars: -0.6
    says: ["a long queue at check-in", "a {very} long queue at check-in", "check-in was {very} slow"]
  - weight: 0.08
    stars: -1.9
    says: ["the bathroom was dirty", "the bathroom was {very} dirty", "a dirty bathroom"]
  - weight: 0.09
    stars: -0.3
    says: ["parking was too expensive", "parking is {very} expensive", "{very} overpriced parking"]
  - weight: 0.07
    stars: -0.7
    says: ["the coffee was cold", "the coffee was {very} cold", "{very} weak, cold coffee"]
  - weight: 0.06
    stars: -0.9
    says: ["the air conditioning was broken", "broken air conditioning", "the air conditioning did not work"]
  - weight: 0.04
    stars: -1.2
    says: ["we were charged twice", "our card was charged twice", "they charged us twice"]
  - weight: 0.3
    stars: 0.6
    says: ["the staff were friendly", "the staff were {very} friendly", "{very} helpful staff", "{great} staff"]
  - weight: 0.24
    stars: 0.4
    says: ["the location is perfect", "the location is {great}", "{great} location", "{great} central location"]
  - weight: 0.17
    stars: 0.5
    says: ["the bed was comfortable", "the bed was {very} comfortable", "{very} comfortable beds"]
  - weight: 0.15
    stars: 0.4
    says: ["the breakfast was delicious", "the breakfast was {great}", "{great} breakfast"]
  - weight: 0.08
    stars: 0.3
    says: ["the view was beautiful", "the view was {great}", "{very} beautiful view"]
blanks:
  very: [very, really, so, extremely]
  great: [great, excellent, wonderful, lovely]

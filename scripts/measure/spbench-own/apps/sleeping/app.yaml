format: 1
classes: {test: 1000, medium: 20000000}
form: query
keyed: true
combines: true
params:
  sleeps_in: {type: text, default: map, choices: [map, fold]}
  window: {type: integer, default: 1000, min: 1}
  slide: {type: integer, default: 1000, min: 1}
  unit: {type: text, default: ms, choices: [ms, items]}
  lateness: {type: integer, default: 0, min: 0}
  event_rate: {type: integer, default: 1000000, min: 1, generated: true}
  early: {type: number, default: 0, min: 0, max: 1, generated: true}
  early_ms: {type: integer, default: 1000, min: 0, generated: true}

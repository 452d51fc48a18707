# Miao and others (2017), section 9. docs/explanation/findings.md says what comes of it.
name: streambox
repeat: 5
input: medium
in-memory: true
nthreads: cores
duration: 10
short: {repeat: 3, input: small, duration: 1}

runs:
  - label: scaling
    app: [grep, wordcount, join, distinct, netmon, tweets]
    ppi: epochs
    nthreads: 1:cores

  # Out-of-order epochs against holding each until it is complete
  - label: disorder
    bench: [wordcount_epochs, netmon_epochs]
    param: {early: [0, 0.2, 0.4], in_order: [false, true]}
    short: {param: {early: [0, 0.4]}}

  - label: epoch-size
    bench: [wordcount_epochs, netmon_epochs]
    param: {epoch_records: [1000, 10000, 100000, 1000000]}
    short: {bench: netmon_epochs}

  - label: priority
    bench: netmon_epochs
    frequency: 90%
    param: {priority: [true, false]}

format: 1
classes: {test: 1000}

format: 1
description: Finds the failed requests in a web server's log
operators: [Parse, Failed]
classes: {test: 100000}
flags: -I../../../include

format: 1
description: Parses generated lines of a web server's log
operators: [Parse]
classes: {test: 100000}
flags: -I../../../include

description: spbench's own epoch engine, over the same socket as the others
app: nexmark
transport: tcp
ready: ^Ready
folder: ../../../../..
program: >-
  ./spbench serve -bench nexmark_epochs -nthreads {nthreads}
  -param query={query} -param lateness={lateness}

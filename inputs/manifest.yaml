# The public data that input classes are made from. Each file is pinned to a commit of a GitHub
# repository. A mirror (SPBENCH_INPUT_MIRROR) holds it at <repository>/<path>.

enwiki:
  title: the start of the English Wikipedia XML dump
  repository: piskvorky/gensim
  commit: 37f90ec121eb7cd401448a947e80953e0c53ccdc
  path: gensim/test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2
  sha256: a53f4648dec40467ebdcbc7a1307eddb51fe6e28e9309f6ebde81ba0d04bea2d
  bytes: 1695871
  unpacked_bytes: 6089746
  licence: CC BY-SA
  credit: Text by Wikipedia's contributors, from gensim's test data

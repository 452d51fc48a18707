# The public data that input classes are made from. Each is pinned to a commit of a GitHub
# repository, and `checksums` lists its files below `folder`, as sha256sum prints them.
# A mirror (SPBENCH_INPUT_MIRROR) holds them at <repository>/<folder>/.

enwiki:
  title: the start of the English Wikipedia XML dump
  repository: piskvorky/gensim
  commit: 37f90ec121eb7cd401448a947e80953e0c53ccdc
  folder: gensim/test/test_data
  checksums: checksums/enwiki.sha256
  bytes: 1695871
  licence: CC BY-SA
  credit: Text by Wikipedia's contributors, from gensim's test data

highway:
  title: a drive on a highway
  repository: udacity/CarND-LaneLines-P1
  commit: ce5681be7ef8140560c0e464ef2da611e40b4fc9
  folder: test_videos
  checksums: checksums/highway.sha256
  bytes: 2641803
  licence: MIT
  credit: Highway video by Udacity

signing:
  title: five people signing
  repository: intel-iot-devkit/sample-videos
  commit: 57978890822836f2b4743852f04f62fc511757e4
  folder: asl_gestures
  checksums: checksums/signing.sha256
  bytes: 3663681
  licence: CC BY 4.0
  credit: Clips of sign language from the Intel IoT Developer Kit's sample videos

groceries:
  title: photos of groceries
  repository: marcusklasson/GroceryStoreDataset
  commit: fc80ba90f803d79d0383df52c5a4ac5de99ff6fc
  folder: dataset
  checksums: checksums/groceries.sha256
  bytes: 24407330
  licence: MIT
  credit: Photos and their classes from the Grocery Store Dataset, by Marcus Klasson and co-authors

captures:
  title: a capture of a local network's traffic
  repository: ntop/nDPI
  commit: 8b5c6af71b562549f8416b31803daae223e09f46
  folder: tests/pcap
  checksums: checksums/captures.sha256
  bytes: 678592
  licence: LGPL-3
  credit: Packet capture from the tests of ntop's nDPI

posts:
  title: 4,200 tweet-like posts rated by people
  repository: cjhutto/vaderSentiment
  commit: 44fc044cd877310ee8278a0eadf34bcd50d41d06
  folder: additional_resources/hutto_ICWSM_2014
  # The repository has that folder only packed, as <folder>.tar.gz. A mirror has it unpacked.
  archive_sha256: d5bb07d87474b3eb8d30b4deccbc23f19d742a6c5718fbacc65485b70b95c5fa
  checksums: checksums/posts.sha256
  bytes: 389886
  licence: MIT
  credit: Posts and their raters' scores from VADER, by C. J. Hutto and Eric Gilbert

lexicon:
  title: the VADER lexicon
  repository: cjhutto/vaderSentiment
  commit: 44fc044cd877310ee8278a0eadf34bcd50d41d06
  folder: vaderSentiment
  checksums: checksums/lexicon.sha256
  bytes: 426786
  licence: MIT
  credit: Lexicon and its raters' scores from VADER, by C. J. Hutto and Eric Gilbert

# Recorded rates, which -freq-pattern takes by these names.
taxi:
  title: taxi rides in New York, by the half hour over seven months
  repository: numenta/NAB
  commit: ea702d75cc2258d9d7dd35ca8e5e2539d71f3140
  folder: data/realKnownCause
  checksums: checksums/taxi.sha256
  bytes: 265771
  licence: MIT
  credit: Taxi counts from the Numenta Anomaly Benchmark

tweets:
  title: tweets about one company, by five minutes over eight weeks
  repository: numenta/NAB
  commit: ea702d75cc2258d9d7dd35ca8e5e2539d71f3140
  folder: data/realTweets
  checksums: checksums/tweets.sha256
  bytes: 368111
  licence: MIT
  credit: Tweet counts from the Numenta Anomaly Benchmark

# The registry of applications and PPIs. The classes in src/spbench/_model/registry.py explain the keys.
# An application is a chain of operators or, with `query`, has the `forms` given there. It runs under
# every pattern of every PPI that `runs` one of its forms.
# `sources` has the files under csrc/ that make one plug-in. A folder stands for its .cpp files.
# `libraries` names entries of libraries.yaml.

roles:
  reference_ppi: sequential
  template_ppi: threads
  query_params: [aggregate, ysb]
  self_check: synthetic_sequential
  self_check_threads: synthetic_threads_pipeline
  program_ppi: program
  lines_app: lines
  demo: [bzip2_threads_farm, bzip2_tbb_farm]

# Programs that prepare inputs.
tools:
  video:
    description: Converts between a video file and raw frames
    sources: [apps/common/video_tool, apps/common/video]
    libraries: [opencv_imgproc, opencv_videoio]

# An input's `params` replace the defaults. A parameter of the type `folder` or `file` takes a path, or the
# name of one of the application's `collections`. `operators` says where each is defined: a file
# under csrc/, and the start of its line there.
applications:
  bzip2:
    description: Compresses in items of 900,000 bytes with libbz2, or decompresses with -d
    sources: apps/bzip2
    libraries: [bz2]
    serialises: true
    operators:
      Compress: [apps/bzip2/bzip2.cpp, class Compress]
      Decompress: [apps/bzip2/bzip2.cpp, class Decompress]
    auto_batch_cap: 8
    interval_batch_cap: 256
    compressed_input: {param: decompress, suffix: _d, extension: .bz2}
    params:
      decompress: {type: flag, default: false, help: The same as -d}
    inputs:
      test: &made-up-text {type: generated, generate: text, bytes: 3000000}
      small: &dump {type: downloaded, download: enwiki, copies: 1, bytes: 6089746}
      medium: {<<: *dump, copies: 8}
      large: {<<: *dump, copies: 32}
      huge: {<<: *dump, copies: 690}
  lane:
    description: Finds the borders of the lane ahead in a video, and draws them
    sources: [apps/lane, apps/common/video]
    libraries: [opencv_imgproc, opencv_videoio]
    aliases: [lane_detection]
    serialises: true
    operators:
      Segment: [apps/lane/lane.cpp, void segment(]
      Canny1: [apps/lane/lane.cpp, void canny1(]
      HoughT: [apps/lane/lane.cpp, void hough_t(]
      HoughP: [apps/lane/lane.cpp, void hough_p(]
      Bitwise: [apps/lane/lane.cpp, void bitwise(]
      Canny2: [apps/lane/lane.cpp, void canny2(]
      Overlap: [apps/lane/lane.cpp, static void overlap(]
    auto_batch_cap: 8
    interval_batch_cap: 256
    writes: video
    params:
      road_top: {type: number, default: 0.62, min: 0, max: 1, help: 'Where the road starts, as a share of the height'}
      road_width: {type: number, default: 0.2, min: 0, max: 1, help: Its share of the width there}
      lines: {type: integer, default: 5, min: 1, max: 1000, help: Lines that HoughT wants on each side}
      min_length: {type: number, default: 15, min: 0, max: 360, help: 'Least segment, in pixels at 360p'}
      max_gap: {type: number, default: 10, min: 0, max: 360, help: 'Greatest gap in a segment, in pixels at 360p'}
    inputs:
      test: {type: roads, frames: 75, size: [640, 360]}
      small: &highway {type: video, download: highway, frames: 375, rate: 25, size: [640, 360]}
      medium: {<<: *highway, frames: 750}
      large: {<<: *highway, frames: 1500}
      huge: {<<: *highway, frames: 3000}
      test-HQ: {type: roads, frames: 75, size: [1280, 720]}
      small-HQ: &highway-hq {<<: *highway, size: [1280, 720]}
      medium-HQ: {<<: *highway-hq, frames: 750}
      large-HQ: {<<: *highway-hq, frames: 1500}
      huge-HQ: {<<: *highway-hq, frames: 3000}
  person:
    description: Finds the faces in a video, and names them
    sources: [apps/person, apps/common/video, apps/common/photos]
    libraries: [opencv_imgproc, opencv_imgcodecs, opencv_videoio, opencv_face, opencv_cascades]
    aliases: [person_recognition]
    serialises: true
    operators:
      Detect: [apps/person/person.cpp, void detect(]
      Recognize: [apps/person/person.cpp, void recognise(]
    auto_batch_cap: 4
    interval_batch_cap: 256
    writes: video and table
    table_header: frame,x,y,width,height,
    params:
      train: {type: folder, default: signers, help: 'Photos, in a subfolder for each person'}
      cascade: {type: file, default: haarcascade_frontalface_alt.xml, library: opencv_cascades, help: "One of OpenCV's cascades, or a path"}
      scale: {type: number, default: 1.1, min: 1.001, max: 4, help: The step between face sizes}
      neighbours: {type: integer, default: 2, min: 0, max: 10000, help: Other detections that a face needs}
      min_face: {type: number, default: 0.08, min: 0, max: 1, help: "The smallest face, as a share of the frame's longer side"}
      max_face: {type: number, default: 1, min: 0, max: 1, help: "The largest face, as a share of the frame's longer side"}
      radius: {type: integer, default: 3, min: 1, max: 16, help: The radius of a local binary pattern}
      points: {type: integer, default: 8, min: 1, max: 10, help: Neighbours in a local binary pattern}
      grid: {type: integer, default: 8, min: 1, max: 16, help: Histograms along each side of a face}
      threshold: {type: number, default: 122, min: 0, help: The distance beyond which a face is unknown}
      ratio: {type: number, default: 0.86, min: 0, max: 1, help: A face is also unknown beyond this share of the next person's distance}
    inputs:
      test: {type: faces, frames: 9, params: {train: drawn}}
      small: &signing
        type: video
        download: signing
        frames: 30
        rate: 30
        size: [480, 360]
        # Those that are not trained on, with the people in turn.
        clips: [brother.mkv, milk.mkv, learn.mkv, night.mkv, want.mkv, help.mkv, please.mkv, school.mkv,
                sister.mkv, no.mkv, sorry.mkv, walk.mkv, student.mkv, thanks.mkv, yes.mkv]
      medium: {<<: *signing, frames: 90}
      large: {<<: *signing, frames: 450}
      huge: {<<: *signing, frames: 900}
    collections:
      drawn: {type: portraits}
      signers:
        type: stills
        download: signing
        every: 6
        size: [480, 360]
        people: {A: again.mkv, B: bird.mkv, C: book.mkv, D: eat.mkv, E: hungry.mkv}
        leave_out: [B/018, B/024, B/030, B/036]  # a hand hides the face
  ferret:
    description: Finds the photos of a corpus that look most like each query
    sources: [apps/ferret, apps/common/photos]
    libraries: [opencv_imgproc, opencv_imgcodecs]
    serialises: true
    operators:
      Segmentation: [apps/ferret/segmentation.cpp, 'void Segmenter::segment(']
      Extract: [apps/ferret/signature.cpp, void extract(]
      Vectorization: [apps/ferret/search.cpp, 'void Search::find_candidates(']
      Rank: [apps/ferret/search.cpp, 'void Search::rank(']
    auto_batch_cap: 8
    interval_batch_cap: 1024
    reads_folders: true
    writes: table
    params:
      corpus: {type: folder, default: groceries, help: The photos to search}
      top_k: {type: integer, default: 10, min: 1, max: 1000000, help: Results for each query}
      complexity: {type: number, default: 128, min: 0.001, max: 1000000, help: 'Q of region merging: more gives more regions'}
      min_region: {type: number, default: 0.005, min: 0.005, max: 1, help: "The smallest region, as a share of the photo"}
      tables: {type: integer, default: 8, min: 1, max: 256, help: Hash tables}
      probes: {type: integer, default: 20, min: 1, max: 10000, help: Buckets to look at in each table}
      slot_width: {type: number, default: 0.6, min: 0.001, max: 1000, help: The width of one hash function's slots}
      exhaustive: {type: flag, default: false, help: 'Rank every photo, with no hashing'}
    inputs:
      test: {type: collage-queries, photos: 8, params: {corpus: collages}}
      small: &val {type: photos, download: groceries, under: val, photos: 16}
      medium: {<<: *val, photos: 64}
      large: {<<: *val, photos: 256}
      huge: {<<: *val, photos: 3500, params: {top_k: 50}}
    collections:
      collages: {type: collages, photos: 64}
      groceries: {type: photos, download: groceries, under: train, photos: 810}
  synthetic: &synthetic
    description: Stages with a chosen cost, so that answers can be computed on paper
    sources: apps/synthetic
    serialises: true
    operators:
      Stage: [apps/synthetic/synthetic.cpp, class Stage]
    auto_batch_cap: 1024
    interval_batch_cap: 10000000
    params: &stage-params
      stages: &stages {type: integer, default: 1, min: 0, max: 1024, help: Operators; 0 joins source to sink}
      work_us: &work {type: numbers, default: 0, min: 0, max: 1.0e+11, help: Busy time per item in each stage}
      sleep_us: {type: numbers, default: 0, min: 0, max: 1.0e+11, help: Sleep per item in each stage}
      source_us: {type: number, default: 0, min: 0, max: 1.0e+11, help: Busy time per item in the source}
      sink_us: {type: number, default: 0, min: 0, max: 1.0e+11, help: Busy time per item in the sink}
      jitter: {type: number, default: 0, min: 0, max: 1, help: Seeded spread of the cost}
      stall_us: {type: numbers, default: 0, min: 0, max: 1.0e+11, help: One long sleep in each stage}
      stall_at: {type: integer, default: 0, min: 0, help: The item at which stall_us sleeps}
      fail_at: {type: integer, min: 0, help: Throw at this item}
      fail_stage: {type: integer, default: 1, min: 0, help: Where fail_at throws}
      serial: {type: integers, min: 1, help: Stages that keep state and are not replicated}
      ordered: {type: flag, default: true, help: Whether the sink needs order}
    inputs:
      test: {type: counted, items: 1000}
      small: {type: counted, items: 100000}
      medium: {type: counted, items: 1000000}
      large: {type: counted, items: 10000000}
      huge: {type: counted, items: 100000000}
  ring:
    <<: *synthetic
    description: Stages of 1,000 cycles each, for a ring whose source is also its sink
    serialises: false
    params:
      <<: *stage-params
      stages: {<<: *stages, default: 3}
      work_us: {<<: *work, default: 0.417}  # at the 2.4 GHz of the paper's machine
  protocol:
    description: Names the protocol of each flow in a capture, and counts its packets
    sources: [apps/protocol, apps/common/packets]
    libraries: [pcap, ndpi]
    operators:
      Identify: [apps/common/packets/detector.cpp, 'void Detector::look_at(']
    auto_batch_cap: 256
    interval_batch_cap: 100000
    writes: table
    params:
      idle_s: &idle {type: number, default: 600, min: 0.001, max: 1.0e+9, help: "A flow ends after this long with no packet, in the capture's time"}
    inputs:
      test: {type: traffic, packets: 2000, answers: protocols}
      small: &browsing {type: capture, download: captures, file: 1kxun.pcap}
      medium: {type: traffic, packets: 50000, answers: protocols}
      large: {type: traffic, packets: 500000, answers: protocols}
      huge: {type: traffic, packets: 3000000, answers: protocols}
  malware:
    description: Names each flow's protocol, and scans HTTP for signatures
    sources: [apps/malware, apps/common/packets]
    libraries: [pcap, ndpi, vectorscan]
    operators:
      Identify: [apps/common/packets/detector.cpp, 'void Detector::look_at(']
      Scan: [apps/malware/malware.cpp, void scan(]
    auto_batch_cap: 256
    interval_batch_cap: 100000
    writes: table
    params:
      idle_s: *idle
      signatures: {type: file, default: '2000', help: '2000, 45000, 90000, or a file with one in hex on each line'}
    inputs:
      test: {type: traffic, packets: 2000, answers: signatures}
      small: *browsing
      medium: {type: traffic, packets: 50000, answers: signatures}
      large: {type: traffic, packets: 500000, answers: signatures}
      huge: {type: traffic, packets: 3000000, answers: signatures}
    collections:
      '2000': {type: signatures, count: 2000}
      '45000': {type: signatures, count: 45000}
      '90000': {type: signatures, count: 90000}
  videofilter:
    description: Turns small frames grey, in order
    sources: [apps/videofilter, apps/common/video]
    libraries: [opencv_imgproc, opencv_videoio]
    operators:
      Grey: [apps/videofilter/videofilter.cpp, void to_grey(]
    auto_batch_cap: 256
    interval_batch_cap: 10000
    writes: video
    inputs:
      test: {type: roads, frames: 75, size: [64, 64], judged: false}
      small: &thumbnails {<<: *highway, size: [64, 64]}
      medium: {<<: *thumbnails, frames: 3000}
      large: {<<: *thumbnails, frames: 15000}
      huge: {<<: *thumbnails, frames: 90000}
  fraud:
    description: Finds transactions that end an unlikely run of a customer's states
    sources: apps/fraud
    serialises: true
    operators:
      Predict: [apps/fraud/fraud.cpp, 'std::optional<Transaction> predict(']
      Outlier: [apps/fraud/fraud.cpp, bool is_outlier(]
    auto_batch_cap: 1024
    interval_batch_cap: 1000000
    takes_files: true
    writes: table
    params:
      threshold: {type: number, default: 0.96, min: 0, max: 1, help: A score above this is an outlier}
      model: {type: file, help: 'A CSV file of from, to and probability [built in]'}
      customers: {type: integer, default: 46656, min: 1, max: 1.0e+9, generated: true, help: The number of customers in a generated input}
    inputs:
      test: {type: counted, items: 20000, params: {customers: 100}}
      small: {type: counted, items: 800000}
      medium: {type: counted, items: 8000000}
      large: {type: counted, items: 40000000}
      huge: {type: counted, items: 400000000}
  spike:
    description: Finds readings that are far from their sensor's moving average
    sources: apps/spike
    serialises: true
    operators:
      Average: [apps/spike/spike.cpp, double moving_average(]
      Spike: [apps/spike/spike.cpp, bool is_spike(]
    auto_batch_cap: 1024
    interval_batch_cap: 1000000
    takes_files: true
    writes: table
    params:
      window: {type: integer, default: 1000, min: 1, max: 1.0e+7, help: The readings in a moving average}
      threshold: {type: number, default: 0.03, min: 0, help: A spike differs from the average by more than this share of it}
      work_us: {type: number, default: 0, min: 0, max: 1.0e+11, help: Further busy time for each reading in Average}
      sensors: {type: integer, default: 54, min: 1, max: 1.0e+9, generated: true, help: The number of sensors in a generated input}
    inputs:
      test: {type: counted, items: 20000}
      small: {type: counted, items: 2300000}
      medium: {type: counted, items: 10000000}
      large: {type: counted, items: 50000000}
      huge: {type: counted, items: 500000000}
  ysb:
    description: "Yahoo! Streaming Benchmark: counts the views of each campaign's ads"
    sources: apps/ysb
    query: {keys: campaigns}
    oracle: ysb
    operators:
      Filter: [apps/ysb/ysb.cpp, bool is_view(]
      Join: [apps/ysb/ysb.cpp, 'std::optional<std::uint32_t> join(']
      Count: [apps/ysb/ysb.cpp, void count(]
    auto_batch_cap: 4096
    interval_batch_cap: 1000000
    writes: table
    params:
      <<: &window-params
        window: &window {type: integer, default: 1000, min: 1, max: 1.0e+14, help: The length of a window}
        slide: &slide {type: integer, min: 1, max: 1.0e+14, help: "From one window's start to the next [the window]"}
        unit: {type: text, default: ms, choices: [ms, items], help: "The unit of window and slide: ms, or a key's items"}
        lateness: &lateness {type: integer, default: 0, min: 0, max: 1.0e+14, help: A record more ms than this behind the latest is dropped}
        event_rate: &event_rate {type: integer, default: 1000000, min: 1, max: 1.0e+9, generated: true, help: Records in a second of event time}
        early: &early {type: number, default: 0, min: 0, max: 1, generated: true, help: The share of records that arrive early}
        early_ms: &early_ms {type: integer, default: 1000, min: 0, max: 1.0e+14, generated: true, help: The ms by which those records are early}
      window: {<<: *window, default: 10000}
      campaigns: {type: integer, default: 100, min: 1, max: 1000, help: 'The keys, among which 1,000 ads are divided'}
      count_work: {type: integer, default: 0, min: 0, max: 1.0e+9, help: Rounds of hashing for each view that is counted}
    inputs:
      test: {type: counted, items: 100000}
      small: {type: counted, items: 12000000}
      medium: {type: counted, items: 50000000}
      large: {type: counted, items: 250000000}
      huge: {type: counted, items: 2500000000}
  skyline:
    description: Finds the points in six dimensions that no other of a window dominates
    sources: apps/skyline
    query: {keyed: false}
    operators:
      Skyline: [apps/skyline/sky_tree.cpp, 'std::vector<Point> skyline_of(']
    auto_batch_cap: 1024
    interval_batch_cap: 1000000
    writes: table
    params:
      <<: *window-params
      slide: {<<: *slide, default: 10, help: From one window's start to the next}
      correlation: {type: number, default: 0.6, min: 0, max: 1, help: The share of a coordinate that all six have in common}
    inputs:
      test: {type: counted, items: 25000}
      small: {type: counted, items: 300000}
      medium: {type: counted, items: 1500000}
      large: {type: counted, items: 5000000}
      huge: {type: counted, items: 30000000}
  aggregate:
    description: Gives the count, sum, minimum and maximum of each key's values, from a CSV file or generated
    sources: apps/aggregate
    query: {keys: keys}
    oracle: aggregate
    operators:
      Aggregate: [apps/aggregate/aggregate.cpp, '[[gnu::always_inline]] inline void merge(']
    auto_batch_cap: 1024
    interval_batch_cap: 1000000
    takes_files: true
    reads_events: true
    writes: table
    params:
      <<: *window-params
      time_column: {type: text, of_table: true, help: "The name of a file's column of times [time]"}
      key_column: {type: text, of_table: true, help: 'The name of its column of keys [key]'}
      value_column: {type: text, of_table: true, help: 'The name of its column of values [value]'}
      time_unit: {type: text, of_table: true, choices: [s, ms, us, ns], help: 'The unit of times that are numbers [ms]'}
      time_format: {type: text, of_table: true, help: 'The form of its times, as for strptime: %d/%m/%Y %H:%M'}
      sort: {type: flag, of_table: true, help: 'Sort its rows by time before the run [false]'}
      keys: {type: integer, default: 100, min: 1, max: 1.0e+7, generated: true, help: The number of keys in a generated input}
      skew: {type: number, default: 0, min: 0, max: 10, generated: true, help: The Zipf exponent of how often each key occurs}
    inputs:
      test: {type: counted, items: 100000}
      small: {type: counted, items: 4000000}
      medium: {type: counted, items: 20000000}
      large: {type: counted, items: 100000000}
      huge: {type: counted, items: 1000000000}
  grep:
    description: Counts each match of a regular expression in a text
    sources: [apps/grep, apps/common/text]
    libraries: [pcre2]
    query: {}
    operators:
      Match: [apps/grep/expression.hpp, void for_each_match(]
    auto_batch_cap: 256
    interval_batch_cap: 1000000
    writes: table
    params:
      <<: &text-params
        <<: *window-params
        window: {<<: *window, default: 30000}
        slide: {<<: *slide, default: 1000, help: From one window's start to the next}
        event_rate: {<<: *event_rate, generated: false}
        early: {<<: *early, generated: false}
        early_ms: {<<: *early_ms, generated: false}
      pattern: {type: text, default: America, help: 'A PCRE2 expression, as for grep -oP'}
      record_bytes: &record-bytes {type: integer, default: 1000, min: 1, max: 1.0e+9, help: The mean size of a record}
    inputs:
      test: {<<: *made-up-text, params: {pattern: tee}}
      small: *dump
      medium: &dump-8 {<<: *dump, copies: 8}
      large: &dump-48 {<<: *dump, copies: 48}
      huge: &dump-690 {<<: *dump, copies: 690}
  wordcount:
    description: Counts each word of a text
    sources: [apps/wordcount, apps/common/text]
    query: {}
    oracle: wordcount
    operators:
      Split: [apps/common/text/words.hpp, void for_each_word(]
    auto_batch_cap: 512
    interval_batch_cap: 100000
    writes: table
    params:
      <<: *text-params
      record_bytes: {<<: *record-bytes, default: 100}
    inputs: {test: *made-up-text, small: *dump, medium: *dump-8, large: *dump-48, huge: *dump-690}
  join:
    description: Pairs the records of two generated inputs that have one key, and times that are close
    sources: apps/join
    query: {forms: [pipeline]}
    oracle: join
    operators:
      Join: [apps/join/join.cpp, Match pair(]
    auto_batch_cap: 4096
    interval_batch_cap: 1000000
    writes: table
    params:
      within_ms: {type: integer, default: 500, min: 0, max: 1.0e+14, help: The most by which a pair's times differ}
      lateness: *lateness
      event_rate: *event_rate
      early: *early
      early_ms: *early_ms
      right_items: {type: integer, min: 1, help: The right input ends after this many}
      stall_at: {type: integer, default: 0, min: 0, help: The item of the stream at which the right input stalls}
      stall_items: {type: integer, default: 0, min: 0, help: The number of items for which the right input stalls}
    inputs: &millions
      test: {type: counted, items: 100000}
      small: {type: counted, items: 4000000}
      medium: {type: counted, items: 20000000}
      large: {type: counted, items: 88000000}
      huge: {type: counted, items: 1000000000}
  distinct:
    description: Counts the different URLs among generated visits
    sources: apps/distinct
    query: {keyed: false}
    oracle: distinct
    operators:
      Distinct: [apps/distinct/distinct.cpp, class Urls]
    auto_batch_cap: 16384
    interval_batch_cap: 1000000
    writes: table
    params:
      <<: *window-params
      urls: {type: integer, default: 70000000, min: 1, max: 1.0e+15, help: The number of different URLs}
      skew: &skew {type: number, default: 1, min: 0, max: 10, help: The Zipf exponent of how often each one occurs}
    inputs: *millions
  netmon:
    description: Gives the mean round-trip time of each pair of servers, from generated probes
    sources: apps/netmon
    query: {keys: pairs}
    oracle: netmon
    operators:
      Mean: [apps/netmon/netmon.cpp, void add_probe(]
    auto_batch_cap: 16384
    interval_batch_cap: 1000000
    writes: table
    ppi_defaults: {epoch_records: 500000}
    params:
      <<: *window-params
      pairs: {type: integer, default: 10000, min: 1, max: 1.0e+7, help: The number of pairs of servers}
      skew: {<<: *skew, default: 0.8}
    inputs: *millions
  tweets:
    description: Follows the sentiment of posts, and names the most frequent words where it changes
    sources: [apps/tweets, apps/common/text]
    query: {keyed: false, forms: [query, pipeline]}
    operators:
      Score: [apps/tweets/lexicon.cpp, 'std::int64_t Lexicon::score(']
      Change: [apps/tweets/tweets.cpp, class Changes]
    auto_batch_cap: 256
    interval_batch_cap: 100000
    writes: table
    params:
      <<: *text-params
      window: *window
      slide: *slide
      lexicon: {type: file, default: vader, help: 'A file with a token, a tab and its value on each line'}
      change: {type: number, default: 0.1, min: 0, help: The least change in a post's mean sentiment that is significant}
    inputs:
      test: {type: posts, posts: 4000, params: {lexicon: made-up, event_rate: 500}}
      small: &posts {type: posts, download: posts, params: {event_rate: 300}}
      medium: {<<: *posts, posts: 800000, params: {event_rate: 100000}}
      large: {<<: *posts, posts: 8000000, params: {}}
      huge: {<<: *posts, posts: 48000000, params: {}}
    collections:
      made-up: {type: lexicon}
      vader: {type: lexicon, download: lexicon}
  nexmark:
    description: Nine queries of NEXMark, over the people, auctions and bids of an online auction
    sources: apps/nexmark
    query:
      forms: [query, pipeline]
      chosen_by: query
      windows: {'5': {window: 10000, slide: 2000, keys: 1}, '7': {window: 10000, keys: 1}, '8': {window: 10000}}
    oracle: 'nexmark/{query}'
    operators:
      Query: [apps/nexmark/nexmark.cpp, 'std::unique_ptr<Query> make_query(']
    auto_batch_cap: 1024
    interval_batch_cap: 1000000
    writes: table
    ppi_defaults: {epoch_records: 20000}
    params:
      query: {type: text, default: '5', choices: ['0', '1', '2', '3', '5', '7', '8', '9', '11'], help: The query's number}
      lateness: *lateness
      event_rate: {<<: *event_rate, default: 10000}
      early: *early
      early_ms: *early_ms
    inputs:
      test: {type: counted, items: 150000}
      small: {type: counted, items: 2000000}
      medium: {type: counted, items: 10000000}
      large: {type: counted, items: 100000000}
      huge: {type: counted, items: 1000000000}
  lines:
    description: The lines of a file, or generated lines with ids, for another program
    sources: apps/lines
    form: lines
    takes_files: true
    auto_batch_cap: 4096
    interval_batch_cap: 1000000
    inputs:
      test: {type: counted, items: 1000}
      small: {type: counted, items: 100000}
      medium: {type: counted, items: 1000000}
      large: {type: counted, items: 10000000}
      huge: {type: counted, items: 100000000}

# A PPI has one adapter, or several under `adapters`, each of which is a plug-in and inherits the PPI's keys.
# The `queue` of a `windows` adapter is for batches of one item. Colours are from Okabe and Ito's
# colour-blind-safe set, but for those of `epochs` and `program`, which are from Paul Tol's sets.
ppis:
  sequential:
    description: One thread
    colour: '#555555'
    marker: '*'
    patterns: [sequential]
    adapters:
      chain:
        sources: ppis/sequential/chain.cpp
        template: {source: sequential.cpp}
        for_sources: {seq_ns: sources}
      windows:
        runs: [query, pipeline]
        sources: ppis/sequential/windows.cpp
        params:
          ordered: &ordered {type: flag, default: true, help: Whether results come in the order of the sequential run}
          results_at_once: &results_at_once {type: integer, default: 65536, min: 1, max: 1.0e+9, help: About how many results are made before they are written}
  threads:
    description: Standard C++ threads and lock-free channels
    colour: '#0072B2'
    marker: 'o'
    waits: [block, spin, backoff2, backoff3, auto]
    adapters:
      chain:
        sources: ppis/threads/chain.cpp
        template: {source: threads.cpp, settings: {queue: ~, waits: ~, routes_keys: ~, params: ~}}
        patterns: [farm, pipeline, pipe-farm, farm-pipe, ring]
        only_for: {ring: ring}
        queue: 1
        routes_keys: true
        workers: [pipe-farm]
        params: &auto-params
          power_per_percent: {type: number, min: 0, wait: auto, help: 'The percent of power that 1% of throughput is worth [1, or 10 of CPU time]'}
          power_cap_w: {type: number, min: 0, wait: auto, help: 'The most power that spinning may use, in place of power_per_percent'}
          cpu_cap_percent: {type: number, min: 0, wait: auto, help: 'The most CPU that spinning may use, in place of power_per_percent'}
          interval_ms: {type: number, default: 50, min: 1, max: 1.0e+7, wait: auto, help: The time between two decisions of -wait auto}
          hold_ms: {type: number, default: 2000, min: 0, wait: auto, help: How long a node is left alone after a rollback}
      windows: &windows
        runs: [query]
        sources: ppis/threads/windows.cpp
        patterns: [key-farm, win-farm, pane-farm, win-mapreduce]
        queue: 4096
        graph: threads
        params:
          <<: [&pattern-params {
            ordered: *ordered,
            results_at_once: *results_at_once,
            sources: {type: integer, default: 1, min: 1, max: 1024, help: 'Replicas of the source, which also map and filter'},
            parallel_prepare: {type: flag, default: true, help: 'As many threads as -nthreads may read, map and filter. Giving sources turns it off'},
            fusion: {type: integer, default: 2, min: 0, max: 2, help: How many emitters and collectors share a thread},
            degrees: {type: integers, min: 0, max: 1024, help: 'Workers in each of two farms, where 0 is -nthreads [pane-farm 0,0; win-mapreduce 0,1]'},
            inner: {type: text, choices: [pane-farm, win-mapreduce], help: What each worker of key-farm or win-farm is},
            inner_degrees: {type: integers, min: 1, max: 1024, help: 'Workers in each of its two farms [1,1]'}
          }, *auto-params]
  omp:
    description: OpenMP tasks with dependences
    colour: '#009E73'
    marker: '^'
    sources: ppis/omp/chain.cpp
    template: {source: omp.cpp, settings: {routes_keys: ~}}
    routes_keys: true
    libraries: [openmp]
    aliases: [openmp]
    patterns: [farm, pipeline, pipe-farm, farm-pipe]
    workers: [pipe-farm]
    queue: 1
    waits: [block, spin]
  tbb:
    description: oneTBB
    colour: '#D55E00'
    marker: 's'
    libraries: [tbb]
    adapters:
      chain:
        sources: [ppis/tbb/lanes.cpp, ppis/tbb/chain.cpp]
        template: {source: tbb.cpp, settings: {pins: false, routes_keys: ~}}
        routes_keys: true
        patterns: [farm, pipeline, pipe-farm, farm-pipe]
        queue: 10
      windows:
        <<: *windows
        sources: ppis/tbb/windows.cpp
        graph: pool
        params: *pattern-params
  ff:
    description: FastFlow
    colour: '#CC79A7'
    marker: 'D'
    libraries: [fastflow]
    aliases: [fastflow]
    waits: [block, spin]
    adapters:
      chain:
        sources: ppis/ff/chain.cpp
        template: {source: ff.cpp, settings: {routes_keys: ~}}
        routes_keys: true
        patterns: [farm, pipeline, pipe-farm, farm-pipe, a2a_pipe-farm]
        workers: [pipe-farm, a2a_pipe-farm]
        queue: 1
        wakeup_us: 200
      windows:
        <<: *windows
        sources: ppis/ff/windows.cpp
        params: *pattern-params
  taskflow:
    description: Taskflow
    colour: '#56B4E9'
    marker: 'v'
    sources: ppis/taskflow/chain.cpp
    libraries: [taskflow]
    routes_keys: true
    patterns: [farm, pipeline, pipe-farm]
    queue: 10
  mpi:
    description: A farm of MPI ranks, for an application that `serialises` its batches
    colour: '#E69F00'
    marker: 'P'
    sources: ppis/mpi/chain.cpp
    libraries: [mpi]
    backend: mpi
    patterns: [farm]
    queue: 1
    waits: [block, spin]
    pins: false
    refuses:
      - flags: {pin: 'True'}
        message: "-pin: the launcher places ranks. Give it the binding, as in -executor 'mpirun --bind-to core'."
      - flags: {counters: 'True'}
        message: -counters counts in one process, and would miss the worker ranks. Count the same operators under another PPI, such as threads.
      - flags: {profile: 'True'}
        message: -profile samples one process, and would miss the worker ranks. Profile the same operators under another PPI, such as threads.
      - flags: {wait: spin}
        params: {poll_us: '*'}
        message: -param poll_us would do nothing with -wait spin, which never sleeps.
    params:
      transport: {type: text, default: auto, choices: [auto, tcp], help: 'Open MPI''s choice, or TCP even within a machine'}
      poll_us: {type: integer, default: 500, min: 1, max: 100000, help: The longest that a rank sleeps between two looks for a message}
  epochs:
    description: StreamBox's out-of-order engine
    colour: '#332288'
    marker: '<'
    runs: [pipeline, query]
    sources: ppis/epochs/pipeline.cpp
    patterns: [epochs]
    queue: 64
    batches_by_itself: true
    watermark_param: epoch_records
    refuses:
      - flags: {queue: '*'}
        params: {in_order: 'true'}
        message: "-queue: with -param in_order, a whole epoch's batches are held."
    params:
      ordered: *ordered
      results_at_once: *results_at_once
      epoch_records: {type: integer, default: 1000000, min: 1, help: Records between two watermarks}
      in_order: {type: flag, default: false, help: Hold each epoch until it is complete}
      priority: {type: flag, default: true, help: Put first the work that the next output waits for}
      numa_nodes: {type: integer, default: 0, min: 0, max: 1024, help: "Simulated NUMA nodes, or 0 for the machine's"}
  program:
    description: Another program or engine, which gets lines and answers with lines
    colour: '#8C6D31'
    marker: 'H'
    backend: program
    runs: [query, pipeline, lines]
    pins: false
    refuses:
      - flags: {latency_monitor: 'True'}
        message: spbench cannot see the stages inside another program, so -latency-monitor, -timeline and explain do not work on it.
      - flags: {counters: 'True'}
        message: -counters would count spbench's own events too. Start the program through `perf stat` to count its own.
      - flags: {profile: 'True'}
        message: -profile samples spbench's own process. Start the program through `perf record` to profile it.
      - flags: {sample: '*'}
        message: -sample does not go with another program, whose every answer is timed.
      - flags: {pin: 'True'}
        message: "-pin: spbench cannot pin another program's threads. Start it through taskset."
    adapters:
      local:
        sources: ppis/program/local.cpp
        libraries: [pcre2]
        patterns: [pipe, tcp]
      kafka:
        sources: ppis/program/kafka.cpp
        libraries: [pcre2, rdkafka]
        patterns: [kafka]

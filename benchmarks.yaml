# The registry. Every application runs under every pattern of every PPI.
# `sources` is a folder under csrc/, whose .cpp files make one plug-in.

libraries:
  bz2:
    title: libbz2
    header: bzlib.h
    link: [bz2]
    version: {header: bzlib.h, pattern: 'libbzip2 version (\S+)'}
    packages: {apt: libbz2-dev, dnf: bzip2-devel, pacman: bzip2, zypper: libbz2-devel}
  tbb:
    title: oneTBB
    header: oneapi/tbb/parallel_pipeline.h
    link: [tbb]
    version:
      header: oneapi/tbb/version.h
      pattern: '(?s)define TBB_VERSION_MAJOR (\d+).*?define TBB_VERSION_MINOR (\d+)'
    packages: {apt: libtbb-dev, dnf: tbb-devel, pacman: onetbb, zypper: tbb-devel}
  openmp:
    title: GCC's OpenMP
    header: omp.h
    flags: [-fopenmp]
    # LLVM's runtime can leave a task unstarted for as long as the thread that made it sleeps.
    part_of_gcc: true
  fastflow:
    title: FastFlow 3
    header: ff/ff.hpp
    version: {header: ff/version.h, pattern: 'define FF_VERSION "([^"]+)"'}
    provide: >-
      It is header-only: get it from https://github.com/fastflow/fastflow, and put the folder that
      holds ff/ on CMAKE_PREFIX_PATH or CPATH.

applications:
  bzip2:
    description: Compresses in items of 900,000 bytes with libbz2, or decompresses with -d
    sources: apps/bzip2
    libraries: [bz2]
    auto_batch_cap: 8
    interval_batch_cap: 256
    params:
      decompress: {type: flag, default: false, help: The same as -d}
    inputs:
      test: {type: generated, generate: text, bytes: 3000000}
      small: {type: downloaded, download: enwiki, copies: 1}
      medium: {type: downloaded, download: enwiki, copies: 8}
      large: {type: downloaded, download: enwiki, copies: 32}
      huge: {type: downloaded, download: enwiki, copies: 690}
  synthetic:
    description: Stages with a chosen cost, so that answers can be computed on paper
    sources: apps/synthetic
    auto_batch_cap: 1024
    interval_batch_cap: 10000000
    params:
      stages: {type: integer, default: 1, min: 0, max: 1024, help: Operators; 0 joins source to sink}
      work_us: {type: numbers, default: 0, min: 0, max: 1.0e+11, help: Busy time per item in each stage}
      sleep_us: {type: numbers, default: 0, min: 0, max: 1.0e+11, help: Sleep per item in each stage}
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

# `queue` is the default of -queue, for a PPI that honours it, and `waits` the -wait policies it has.
ppis:
  sequential:
    description: One thread
    sources: ppis/sequential
    patterns: [sequential]
  threads:
    description: Standard C++ threads and bounded queues
    sources: ppis/threads
    patterns: [farm, pipeline, pipe-farm, farm-pipe]
    queue: 1
    waits: [block, spin]
  omp:
    description: OpenMP tasks with dependences
    sources: ppis/omp
    libraries: [openmp]
    patterns: [farm, pipeline, pipe-farm, farm-pipe]
    queue: 1
    waits: [block, spin]
    environment:
      block: {OMP_WAIT_POLICY: passive}
      spin: {OMP_WAIT_POLICY: active}
  tbb:
    description: oneTBB
    sources: ppis/tbb
    libraries: [tbb]
    patterns: [farm, pipeline, pipe-farm, farm-pipe]
    queue: 10
  ff:
    description: FastFlow 3
    sources: ppis/ff
    libraries: [fastflow]
    patterns: [farm, pipeline, pipe-farm, farm-pipe]
    queue: 1
    waits: [block, spin]

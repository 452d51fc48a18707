# The native libraries that plug-ins can need: how each is found, linked and installed.
# The class Library in src/spbench/_toolchain/library_list.py explains the keys.

bz2:
  title: libbz2
  header: bzlib.h
  link: [bz2]
  version: {header: bzlib.h, pattern: 'libbzip2 version (\S+)'}
  packages: {apt: libbz2-dev, dnf: bzip2-devel, pacman: bzip2, zypper: libbz2-devel}
  conda: bzip2
tbb:
  title: oneTBB
  header: oneapi/tbb/parallel_pipeline.h
  link: [tbb]
  version:
    header: oneapi/tbb/version.h
    pattern: '(?s)define TBB_VERSION_MAJOR (\d+).*?define TBB_VERSION_MINOR (\d+)'
  packages: {apt: libtbb-dev, dnf: tbb-devel, pacman: onetbb, zypper: tbb-devel}
  other_version:
    header: tbb/tbb_stddef.h
    pattern: '(?s)define TBB_VERSION_MAJOR (\d+).*?define TBB_VERSION_MINOR (\d+)'
  conda: tbb-devel>=2021
openmp:
  title: GCC's OpenMP
  header: omp.h
  flags: [-fopenmp]
  # LLVM's runtime can leave a task unstarted for as long as the thread that made it sleeps.
  part_of_gcc: true
  wait_environment:
    block: {OMP_WAIT_POLICY: passive}
    spin: {OMP_WAIT_POLICY: active}
fastflow:
  title: FastFlow 3
  header: ff/ff.hpp
  version: {header: ff/version.h, pattern: 'define FF_VERSION "([^"]+)"'}
  provide: >-
    It is header-only: get it from https://github.com/fastflow/fastflow, and put the folder that
    holds ff/ on CMAKE_PREFIX_PATH or CPATH.
taskflow:
  title: Taskflow
  header: taskflow/algorithm/pipeline.hpp
  version: {header: taskflow/taskflow.hpp, pattern: 'define TF_VERSION (\d)00?(\d\d?)0(\d)\b'}
  conda: taskflow=4
mpi:
  title: Open MPI
  header: mpi.h
  subfolders: [., openmpi, openmpi-x86_64, openmpi-aarch64]
  program: mpirun
  # Fedora and openSUSE keep it off PATH.
  program_folders: [/usr/lib64/openmpi/bin, /usr/lib64/mpi/gcc/openmpi4/bin]
  link: [mpi]
  version:
    header: mpi.h
    pattern: '(?s)OMPI_MAJOR_VERSION +(\d+).*?OMPI_MINOR_VERSION +(\d+).*?OMPI_RELEASE_VERSION +(\d+)'
  # Debian's brings openmpi-bin with it.
  packages: {apt: libopenmpi-dev, dnf: openmpi-devel, pacman: openmpi, zypper: openmpi4-devel}
  conda: openmpi
  wait_environment:
    # A rank that yields to a busy one is not back until that one's time slice is over.
    block: {OMPI_MCA_mpi_yield_when_idle: '0'}
pcap:
  title: libpcap
  header: pcap/pcap.h
  link: [pcap]
  packages: {apt: libpcap-dev, dnf: libpcap-devel, pacman: libpcap, zypper: libpcap-devel}
  conda: libpcap
ndpi:
  title: nDPI 4.2
  header: ndpi_api.h
  subfolders: [ndpi]
  link: [ndpi]
  version: {header: ndpi_define.h, pattern: '(?s)NDPI_MAJOR +(\d+).*?NDPI_MINOR +(\d+)'}
  needs_version: '4.2'  # each release changes both its interface and its answers
  packages: {apt: libndpi-dev}
pcre2:
  title: PCRE2
  header: pcre2.h
  link: [pcre2-8]
  version: {header: pcre2.h, pattern: '(?s)define PCRE2_MAJOR +(\d+).*?define PCRE2_MINOR +(\d+)'}
  packages: {apt: libpcre2-dev, dnf: pcre2-devel, pacman: pcre2, zypper: pcre2-devel}
  conda: pcre2
rdkafka:
  title: librdkafka
  header: librdkafka/rdkafka.h
  link: [rdkafka]
  version: {header: librdkafka/rdkafka.h, pattern: 'define RD_KAFKA_VERSION +(0x\w+)'}
  packages: {apt: librdkafka-dev, dnf: librdkafka-devel, pacman: librdkafka, zypper: librdkafka-devel}
  conda: librdkafka
vectorscan:
  title: Vectorscan or Hyperscan
  header: hs.h
  subfolders: [hs]
  link: [hs]
  version: {header: hs.h, pattern: '(?s)HS_MAJOR +(\d+).*?HS_MINOR +(\d+)'}
  packages: {apt: libvectorscan-dev, dnf: vectorscan-devel, pacman: vectorscan, zypper: vectorscan-devel}
  other_packages: {apt: libhyperscan-dev, dnf: hyperscan-devel, pacman: hyperscan, zypper: hyperscan-devel}
  conda: vectorscan
# OpenCV's modules are apart, because Debian's packages are.
opencv_imgproc: &opencv
  title: OpenCV 4 (imgproc)
  header: opencv2/imgproc.hpp
  subfolders: [opencv4, .]
  link: [opencv_imgproc, opencv_core]
  version:
    header: opencv2/core/version.hpp
    pattern: '(?s)CV_VERSION_MAJOR +(\d+).*?CV_VERSION_MINOR +(\d+).*?CV_VERSION_REVISION +(\d+)'
  other_version: &opencv5
    header: opencv5/opencv2/core/version.hpp
    pattern: '(?s)CV_VERSION_MAJOR +(\d+).*?CV_VERSION_MINOR +(\d+)'
  packages: {apt: libopencv-imgproc-dev, dnf: opencv-devel, pacman: opencv, zypper: opencv-devel}
  conda: &conda-opencv libopencv=4.*=headless*
  may_load: [tbb]
  # Some builds bring in a BLAS, which starts a thread for each core when it is loaded.
  environment: {OPENBLAS_NUM_THREADS: '1'}
opencv_imgcodecs:
  <<: *opencv
  title: OpenCV 4 (imgcodecs)
  header: opencv2/imgcodecs.hpp
  link: [opencv_imgcodecs]
  # A small file can declare a picture that fills the memory. photo_folder.cpp names this limit.
  environment: {OPENBLAS_NUM_THREADS: '1', OPENCV_IO_MAX_IMAGE_PIXELS: '250000000'}
  packages: {apt: libopencv-imgcodecs-dev, dnf: opencv-devel, pacman: opencv, zypper: opencv-devel}
opencv_videoio:
  <<: *opencv
  title: OpenCV 4 (videoio)
  header: opencv2/videoio.hpp
  link: [opencv_videoio]
  packages: {apt: libopencv-videoio-dev, dnf: opencv-devel, pacman: opencv, zypper: opencv-devel}
opencv_highgui:  # only ever for a classic benchmark
  <<: *opencv
  title: OpenCV 4 (highgui)
  header: opencv2/highgui.hpp
  link: [opencv_highgui]
  packages: {apt: libopencv-highgui-dev, dnf: opencv-devel, pacman: opencv, zypper: opencv-devel}
opencv_face:
  <<: *opencv
  title: OpenCV 4 (face)
  header: opencv2/face.hpp
  link: [opencv_face, opencv_objdetect]
  packages: {apt: libopencv-contrib-dev, dnf: opencv-devel, pacman: opencv, zypper: opencv-devel}
opencv_cascades:
  title: OpenCV's set of Haar cascades
  header: haarcascade_frontalface_alt.xml
  subfolders: [../share/opencv4/haarcascades, ../share/OpenCV/haarcascades]
  other_version: *opencv5
  packages: {apt: opencv-data, dnf: opencv-data, pacman: opencv, zypper: opencv4-cascades-data}
  conda: *conda-opencv

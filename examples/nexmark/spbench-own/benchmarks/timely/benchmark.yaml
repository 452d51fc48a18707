description: Seven queries of NEXMark on timely dataflow, which needs cargo
app: nexmark
transport: tcp
build: cargo build --release --quiet
program: target/release/nexmark-timely {query} {nthreads} {lateness} {address} {output_address}

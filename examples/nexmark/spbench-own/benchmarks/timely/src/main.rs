//! NEXMark on timely dataflow, as a program for spbench to measure over TCP. The arguments are the
//! query, the number of workers, the lateness in milliseconds, and the input's and output's addresses.

mod event;
mod queries;

use std::io::{BufWriter, Read};
use std::net::TcpStream;
use std::process::exit;

use event::Event;
use timely::dataflow::{InputHandle, ProbeHandle};

const BUFFER_BYTES: usize = 1 << 16;

fn stop(message: &str) -> ! {
    eprintln!("{message}");
    exit(2)
}

fn connect(address: &str) -> TcpStream {
    let connection =
        TcpStream::connect(address).unwrap_or_else(|error| stop(&format!("{address}: {error}")));
    connection.set_nodelay(true).expect("cannot set TCP_NODELAY");
    connection
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Ok([query, workers, lateness, from, to]) = <[String; 5]>::try_from(arguments) else {
        stop("Give QUERY WORKERS LATENESS_MS INPUT_ADDRESS OUTPUT_ADDRESS.")
    };
    let (Ok(query), Ok(workers), Ok(lateness)) =
        (query.parse(), workers.parse(), lateness.parse::<i64>())
    else {
        stop("The first three arguments must be numbers.")
    };
    if !queries::QUERIES.contains(&query) {
        stop(&format!("This program has only the queries {:?}.", queries::QUERIES));
    }
    let config =
        if workers == 1 { timely::Config::thread() } else { timely::Config::process(workers) };
    timely::execute(config, move |worker| {
        let (mut input, probe) = (InputHandle::new(), ProbeHandle::new());
        let output = BufWriter::with_capacity(BUFFER_BYTES, connect(&to));
        worker.dataflow::<i64, _, _>(|scope| {
            queries::build(query, input.to_stream(scope), output, &probe)
        });
        if worker.index() != 0 {
            return;
        }
        let mut source = connect(&from);
        let (mut buffer, mut size, mut watermark) = (vec![0; BUFFER_BYTES], 0, i64::MIN);
        while let count @ 1.. = source.read(&mut buffer[size..]).expect("cannot read the events") {
            size += count;
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &buffer[..size]) {
                let line = &buffer[std::mem::replace(&mut start, end + 1)..end];
                let Some(event) = Event::parse(line, query == 0) else {
                    stop(&format!("This is no event: {}", String::from_utf8_lossy(line)))
                };
                if event.time() >= watermark {
                    watermark = watermark.max(event.time() - lateness);
                    input.send(event);
                }
            }
            buffer.copy_within(start..size, 0);
            size -= start;
            input.advance_to(watermark);
            input.flush();
            // The next read may block, so all that has come is finished first.
            worker.step();
            worker.step_while(|| probe.less_than(input.time()));
        }
    })
    .expect("cannot start the workers");
}

//! The queries. A timestamp of the dataflow is a watermark, and timely has no windows of its own.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::net::TcpStream;

use rustc_hash::FxHashMap;
use timely::dataflow::channels::pact::{Exchange, Pipeline};
use timely::dataflow::operators::vec::Map;
use timely::dataflow::operators::{Operator, Probe};
use timely::dataflow::{ProbeHandle, Stream};
use timely::ExchangeData;

use crate::event::Event;

type Flow<'scope, T> = Stream<'scope, i64, Vec<T>>;
type Output = BufWriter<TcpStream>;

const WINDOW: i64 = 10_000;
const SLIDE: i64 = 2_000;

/// Sends each value to the worker of its key, where `add` gets it. `close` gets each watermark.
fn keyed<'scope, In, State, Out>(
    values: Flow<'scope, In>,
    key_of: impl Fn(&In) -> u64 + 'static,
    add: impl Fn(&mut State, In, &mut Vec<Out>) + 'static,
    close: impl Fn(&mut State, i64, &mut Vec<Out>) + 'static,
) -> Flow<'scope, Out>
where
    In: ExchangeData + Clone,
    State: Default + 'static,
    Out: Clone + 'static,
{
    let spread = move |value: &In| key_of(value).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    values
        .unary_frontier(Exchange::new(spread), "Keyed", |first, _| {
            let (mut capability, mut state, mut results) =
                (Some(first), State::default(), Vec::new());
            move |(input, frontier), output| {
                input.for_each_stamp(|_, batches| {
                    for value in batches.flat_map(|batch| batch.drain(..)) {
                        add(&mut state, value, &mut results);
                    }
                });
                let Some(held) = capability.as_mut() else { return };
                let watermark = frontier.frontier().first().copied();
                close(&mut state, watermark.unwrap_or(i64::MAX), &mut results);
                output.session(&*held).give_iterator(results.drain(..));
                match watermark {
                    Some(time) => held.downgrade(&time),
                    None => capability = None,
                }
            }
        })
        .container::<Vec<_>>()
}

/// Takes the first window, by its end, if the watermark has reached that.
fn take_closed<T>(windows: &mut BTreeMap<i64, T>, watermark: i64) -> Option<(i64, T)> {
    windows
        .first_entry()
        .filter(|first| *first.key() <= watermark)
        .map(|first| first.remove_entry())
}

fn end_of(time: i64, length: i64) -> i64 {
    time - time.rem_euclid(length) + length
}

/// Of values that are a window's end, a score and the rest, keeps those with each window's best score.
fn best_of_each_window<'scope, T: ExchangeData + Clone>(
    values: Flow<'scope, (i64, u64, T)>,
) -> Flow<'scope, (i64, u64, T)> {
    keyed(
        values,
        |value| value.0 as u64,
        |windows: &mut BTreeMap<i64, (u64, Vec<T>)>, (end, score, rest), _| {
            let (best, ties) = windows.entry(end).or_default();
            if score > *best {
                *best = score;
                ties.clear();
            }
            if score == *best {
                ties.push(rest);
            }
        },
        |windows, watermark, results| {
            while let Some((end, (best, ties))) = take_closed(windows, watermark) {
                results.extend(ties.into_iter().map(|rest| (end, best, rest)));
            }
        },
    )
}

fn bids(events: Flow<'_, Event>) -> Flow<'_, (i64, u64, u64, u64)> {
    events.flat_map(|event| match event {
        Event::Bid { time, auction, bidder, price, .. } => Some((time, auction, bidder, price)),
        _ => None,
    })
}

type Local = (String, String, String);

fn local_items(events: Flow<'_, Event>) -> Flow<'_, (i64, Local, u64)> {
    let both = events.flat_map(|event| match event {
        Event::Person { time, id, name, city, state } if matches!(&*state, "OR" | "ID" | "CA") => {
            Some((id, time, Ok((name, city, state))))
        }
        Event::Auction { time, id, seller, category: 10 } => Some((seller, time, Err(id))),
        _ => None,
    });
    type Sides = (Vec<(i64, Local)>, Vec<(i64, u64)>);
    keyed(
        both,
        |value| value.0,
        |sellers: &mut FxHashMap<u64, Sides>, (seller, time, side), results| {
            let (people, auctions) = sellers.entry(seller).or_default();
            match side {
                Ok(person) => {
                    results.extend(
                        auctions.iter().map(|&(at, id)| (time.max(at), person.clone(), id)),
                    );
                    people.push((time, person));
                }
                Err(id) => {
                    results.extend(
                        people.iter().map(|(at, person)| (time.max(*at), person.clone(), id)),
                    );
                    auctions.push((time, id));
                }
            }
        },
        |_, _, _| (),
    )
}

/// Bids are counted in panes of one slide, and each window adds up five panes.
fn hot_items(events: Flow<'_, Event>) -> Flow<'_, (i64, u64, u64)> {
    type Counts = BTreeMap<i64, FxHashMap<u64, u64>>;
    best_of_each_window(keyed(
        bids(events).map(|(time, auction, ..)| (end_of(time, SLIDE), auction)),
        |bid| bid.1,
        |(panes, _): &mut (Counts, Counts), (end, auction), _| {
            *panes.entry(end).or_default().entry(auction).or_default() += 1;
        },
        |(panes, windows), watermark, results| {
            while let Some((first_end, pane)) = take_closed(panes, watermark) {
                for end in (first_end..first_end + WINDOW).step_by(SLIDE as usize) {
                    let window = windows.entry(end).or_default();
                    pane.iter()
                        .for_each(|(auction, bids)| *window.entry(*auction).or_default() += bids);
                }
            }
            while let Some((end, counts)) = take_closed(windows, watermark) {
                let most = counts.values().copied().max().unwrap_or(0);
                results.extend(
                    counts
                        .into_iter()
                        .filter(|each| each.1 == most)
                        .map(|each| (end, most, each.0)),
                );
            }
        },
    ))
}

fn new_users(events: Flow<'_, Event>) -> Flow<'_, (i64, u64, String)> {
    let both = events.flat_map(|event| match event {
        Event::Person { time, id, name, .. } => Some((id, end_of(time, WINDOW), Some(name))),
        Event::Auction { time, seller, .. } => Some((seller, end_of(time, WINDOW), None)),
        Event::Bid { .. } => None,
    });
    keyed(
        both,
        |value| value.0,
        |windows: &mut BTreeMap<i64, FxHashMap<u64, (Option<String>, bool)>>,
         (id, end, name),
         _| {
            let seen = windows.entry(end).or_default().entry(id).or_default();
            match name {
                Some(_) => seen.0 = name,
                None => seen.1 = true,
            }
        },
        |windows, watermark, results| {
            while let Some((end, people)) = take_closed(windows, watermark) {
                let sellers = people.into_iter().filter(|(_, seen)| seen.1);
                results.extend(sellers.filter_map(|(id, seen)| Some((end, id, seen.0?))));
            }
        },
    )
}

/// Writes the results, and flushes whenever there are no more for now.
fn write<T: Clone + 'static>(
    results: Flow<'_, T>,
    mut output: Output,
    probe: &ProbeHandle<i64>,
    line: impl Fn(&mut Output, T) -> std::io::Result<()> + 'static,
) {
    results.probe_with(probe).sink(Pipeline, "Write", move |(input, _)| {
        input.for_each_stamp(|_, batches| {
            for result in batches.flat_map(|batch| batch.drain(..)) {
                line(&mut output, result).expect("cannot write a result");
            }
        });
        output.flush().expect("cannot write the results");
    });
}

pub const QUERIES: [u32; 7] = [0, 1, 2, 3, 5, 7, 8];

pub fn build(query: u32, events: Flow<'_, Event>, output: Output, probe: &ProbeHandle<i64>) {
    match query {
        0 => write(events, output, probe, |out, event| match event {
            Event::Bid { time, auction, bidder, price, extra } => {
                writeln!(out, "{time},{},{auction},{bidder},{price},{extra}", time + 1)
            }
            _ => Ok(()),
        }),
        1 => write(bids(events), output, probe, |out, (time, auction, bidder, price)| {
            writeln!(out, "{time},{},{auction},{bidder},{}", time + 1, price * 908 / 1000)
        }),
        2 => {
            let chosen = bids(events).flat_map(|bid| (bid.1 % 123 == 0).then_some(bid));
            write(chosen, output, probe, |out, (time, auction, _, price)| {
                writeln!(out, "{time},{},{auction},{price}", time + 1)
            });
        }
        3 => write(
            local_items(events),
            output,
            probe,
            |out, (time, (name, city, state), auction)| {
                writeln!(out, "{time},{},{name},{city},{state},{auction}", time + 1)
            },
        ),
        5 => write(hot_items(events), output, probe, |out, (end, bids, auction)| {
            writeln!(out, "{},{end},{auction},{bids}", end - WINDOW)
        }),
        7 => {
            let offers = bids(events).map(|(time, auction, bidder, price)| {
                (end_of(time, WINDOW), price, (auction, bidder))
            });
            write(
                best_of_each_window(offers),
                output,
                probe,
                |out, (end, price, (auction, bidder))| {
                    writeln!(out, "{},{end},{auction},{bidder},{price}", end - WINDOW)
                },
            );
        }
        _ => write(new_users(events), output, probe, |out, (end, id, name)| {
            writeln!(out, "{},{end},{id},{name}", end - WINDOW)
        }),
    }
}

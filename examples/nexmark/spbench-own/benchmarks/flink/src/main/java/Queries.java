import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.windowing.ProcessAllWindowFunction;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Each query gives its lines of results. Steps before a shuffle stay chained to the source. */
final class Queries {
  private static final Duration WINDOW = Duration.ofSeconds(10);
  private static final Duration SLIDE = Duration.ofSeconds(2);
  private static final Set<String> LOCAL = Set.of("OR", "ID", "CA");

  static DataStream<String> results(int query, DataStream<Event> events) {
    return switch (query) {
      case 0 -> bids(events).map(x -> at(x.time) + x.id + ',' + x.person + ',' + x.amount + ',' + x.text);
      case 1 -> bids(events).map(x -> at(x.time) + x.id + ',' + x.person + ',' + x.amount * 908 / 1000);
      case 2 ->
          bids(events)
              .filter(x -> x.id % 123 == 0)
              .setParallelism(1)
              .map(x -> at(x.time) + x.id + ',' + x.amount);
      case 3 ->
          events
              .filter(x -> x.kind == 'P' ? LOCAL.contains(x.state) : x.category == 10)
              .setParallelism(1)
              .keyBy(Queries::personOf)
              .process(new LocalItems());
      case 5 ->
          bids(events)
              .map(x -> x.id)
              .setParallelism(1)
              .keyBy(x -> x)
              .window(SlidingEventTimeWindows.of(WINDOW, SLIDE))
              .aggregate(new Count(), new WithKey())
              .windowAll(TumblingEventTimeWindows.of(SLIDE))
              .aggregate(new Best(), new Lines(false));
      case 7 ->
          bids(events)
              .map(x -> Tuple3.of(x.amount, x.id, x.person))
              .returns(Types.TUPLE(Types.LONG, Types.LONG, Types.LONG))
              .setParallelism(1)
              .windowAll(TumblingEventTimeWindows.of(WINDOW))
              .aggregate(new Best(), new Lines(true));
      case 8 ->
          events
              .filter(x -> x.kind != 'B')
              .setParallelism(1)
              .keyBy(Queries::personOf)
              .window(TumblingEventTimeWindows.of(WINDOW))
              .process(new NewUsers());
      case 9 ->
          events
              .filter(x -> x.kind != 'P')
              .setParallelism(1)
              .map(x -> Tuple4.of(x.id, x.kind == 'A', x.amount, x.person))
              .returns(Types.TUPLE(Types.LONG, Types.BOOLEAN, Types.LONG, Types.LONG))
              .setParallelism(1)
              .keyBy(x -> x.f0)
              .process(new WinningBids());
      case 11 ->
          bids(events)
              .map(x -> x.person)
              .setParallelism(1)
              .keyBy(x -> x)
              .window(EventTimeSessionWindows.withGap(WINDOW))
              .aggregate(new Count(), new Sessions());
      default -> throw new IllegalArgumentException("There is no query " + query + ".");
    };
  }

  private static DataStream<Event> bids(DataStream<Event> events) {
    return events.filter(x -> x.kind == 'B').setParallelism(1);
  }

  private static long personOf(Event event) {
    return event.kind == 'P' ? event.id : event.person;
  }

  private static String between(long start, long end) {
    return start + "," + end + ",";
  }

  private static String at(long time) {
    return between(time, time + 1);
  }

  private static final class LocalItems extends KeyedProcessFunction<Long, Event, String> {
    private transient ListState<Event> people;
    private transient ListState<Event> auctions;

    @Override
    public void open(OpenContext context) {
      people = getRuntimeContext().getListState(new ListStateDescriptor<>("people", Event.class));
      auctions = getRuntimeContext().getListState(new ListStateDescriptor<>("sales", Event.class));
    }

    @Override
    public void processElement(Event event, Context context, Collector<String> out)
        throws Exception {
      boolean isPerson = event.kind == 'P';
      for (Event other : (isPerson ? auctions : people).get()) {
        Event who = isPerson ? event : other;
        String about = who.text + ',' + who.city + ',' + who.state + ',';
        out.collect(at(Math.max(event.time, other.time)) + about + (isPerson ? other : event).id);
      }
      (isPerson ? people : auctions).add(event.copy());
    }
  }

  private static final class Count implements AggregateFunction<Long, long[], Long> {
    @Override
    public long[] createAccumulator() {
      return new long[1];
    }

    @Override
    public long[] add(Long key, long[] count) {
      count[0]++;
      return count;
    }

    @Override
    public Long getResult(long[] count) {
      return count[0];
    }

    @Override
    public long[] merge(long[] count, long[] more) {
      count[0] += more[0];
      return count;
    }
  }

  private static final class WithKey
      extends ProcessWindowFunction<Long, Tuple3<Long, Long, Long>, Long, TimeWindow> {
    @Override
    public void process(
        Long key, Context context, Iterable<Long> count, Collector<Tuple3<Long, Long, Long>> out) {
      out.collect(Tuple3.of(count.iterator().next(), key, 0L));
    }
  }

  /** Keeps the values whose first field is the highest. */
  private static final class Best
      implements AggregateFunction<Tuple3<Long, Long, Long>, List<long[]>, List<long[]>> {
    @Override
    public List<long[]> createAccumulator() {
      return new ArrayList<>();
    }

    @Override
    public List<long[]> add(Tuple3<Long, Long, Long> value, List<long[]> best) {
      if (!best.isEmpty() && value.f0 > best.get(0)[0]) {
        best.clear();
      }
      if (best.isEmpty() || value.f0 == best.get(0)[0]) {
        best.add(new long[] {value.f0, value.f1, value.f2});
      }
      return best;
    }

    @Override
    public List<long[]> getResult(List<long[]> best) {
      return best;
    }

    @Override
    public List<long[]> merge(List<long[]> best, List<long[]> more) {
      more.forEach(x -> add(Tuple3.of(x[0], x[1], x[2]), best));
      return best;
    }
  }

  private static final class Lines
      extends ProcessAllWindowFunction<List<long[]>, String, TimeWindow> {
    private final boolean withBidder;

    Lines(boolean withBidder) {
      this.withBidder = withBidder;
    }

    @Override
    public void process(Context context, Iterable<List<long[]>> best, Collector<String> out) {
      long end = context.window().getEnd();
      for (long[] x : best.iterator().next()) {
        String bidder = withBidder ? x[2] + "," : "";
        out.collect(between(end - WINDOW.toMillis(), end) + x[1] + ',' + bidder + x[0]);
      }
    }
  }

  private static final class NewUsers
      extends ProcessWindowFunction<Event, String, Long, TimeWindow> {
    @Override
    public void process(Long id, Context context, Iterable<Event> events, Collector<String> out) {
      String name = null;
      boolean sells = false;
      for (Event event : events) {
        name = event.kind == 'P' ? event.text : name;
        sells |= event.kind == 'A';
      }
      if (name != null && sells) {
        TimeWindow window = context.window();
        out.collect(between(window.getStart(), window.getEnd()) + id + ',' + name);
      }
    }
  }

  /**
   * A value has an auction's id, whether it is the opening, its expiry or a bid's price, and the
   * bidder. Bids that come before their auction are kept until the watermark has passed them.
   */
  private static final class WinningBids
      extends KeyedProcessFunction<Long, Tuple4<Long, Boolean, Long, Long>, String> {
    private transient ValueState<Tuple2<Long, Long>> span;
    /** A bid is its price, its time and its bidder. */
    private transient ValueState<long[]> best;

    private transient ListState<long[]> early;

    @Override
    public void open(OpenContext context) {
      var states = getRuntimeContext();
      span = states.getState(new ValueStateDescriptor<>("span", Types.TUPLE(Types.LONG, Types.LONG)));
      best = states.getState(new ValueStateDescriptor<>("best", long[].class));
      early = states.getListState(new ListStateDescriptor<>("early", long[].class));
    }

    @Override
    public void processElement(
        Tuple4<Long, Boolean, Long, Long> value, Context context, Collector<String> out)
        throws Exception {
      long time = context.timestamp();
      if (value.f1) {
        span.update(Tuple2.of(time, value.f2));
        context.timerService().registerEventTimeTimer(value.f2);
        for (long[] bid : early.get()) {
          offer(bid);
        }
        early.clear();
      } else if (span.value() != null) {
        offer(new long[] {value.f2, time, value.f3});
      } else {
        early.add(new long[] {value.f2, time, value.f3});
        // Timers are rounded up to a second, so that few are set.
        context.timerService().registerEventTimeTimer(time - time % 1000 + 999);
      }
    }

    private void offer(long[] bid) throws Exception {
      long[] old = best.value();
      if (bid[1] < span.value().f0 || bid[1] > span.value().f1) {
        return;
      }
      boolean isEarlier = old != null && (bid[1] < old[1] || bid[1] == old[1] && bid[2] < old[2]);
      if (old == null || bid[0] > old[0] || bid[0] == old[0] && isEarlier) {
        best.update(bid);
      }
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<String> out) throws Exception {
      Tuple2<Long, Long> open = span.value();
      if (open == null) {
        List<long[]> later = new ArrayList<>();
        early.get().forEach(later::add);
        later.removeIf(bid -> bid[1] <= time);
        early.update(later);
      } else if (time == open.f1) {
        long[] won = best.value();
        if (won != null) {
          out.collect(between(open.f0, time + 1) + context.getCurrentKey() + ',' + won[2] + ',' + won[0]);
        }
        span.clear();
        best.clear();
      }
    }
  }

  private static final class Sessions extends ProcessWindowFunction<Long, String, Long, TimeWindow> {
    @Override
    public void process(Long bidder, Context context, Iterable<Long> count, Collector<String> out) {
      TimeWindow window = context.window();
      out.collect(between(window.getStart(), window.getEnd()) + bidder + ',' + count.iterator().next());
    }
  }
}

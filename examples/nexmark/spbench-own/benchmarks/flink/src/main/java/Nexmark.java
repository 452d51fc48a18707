import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** NEXMark on Flink's DataStream API, as a program for spbench to measure over TCP. */
public final class Nexmark {
  /** Watermarks are made, and network buffers are sent, this often. */
  private static final long INTERVAL_MS = 5;

  private static final String[] ADDRESSES = {
    "rest.address", "rest.bind-address", "jobmanager.rpc.address",
    "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host"
  };

  public static void main(String[] arguments) throws Exception {
    if (arguments.length != 6) {
      System.err.println("Give QUERY PARALLELISM LATENESS_MS HOST INPUT_PORT OUTPUT_PORT.");
      System.exit(2);
    }
    int query = Integer.parseInt(arguments[0]);
    // A bid at a session's very end still belongs to it, so sessions wait a millisecond more.
    long lateness = Long.parseLong(arguments[2]) + (query == 11 ? 1 : 0);
    String host = arguments[3];

    Configuration settings = Configuration.fromMap(Map.of("restart-strategy.type", "none"));
    for (String key : ADDRESSES) {
      settings.setString(key, "127.0.0.1");
    }
    StreamExecutionEnvironment job =
        StreamExecutionEnvironment.createLocalEnvironment(Integer.parseInt(arguments[1]), settings);
    job.getConfig().enableObjectReuse().setAutoWatermarkInterval(INTERVAL_MS);
    job.setBufferTimeout(INTERVAL_MS);

    DataStream<Event> events =
        job.addSource(new SocketSource(host, Integer.parseInt(arguments[4]), query == 0))
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.<Event>forBoundedOutOfOrderness(Duration.ofMillis(lateness))
                    .withTimestampAssigner((event, unused) -> event.time))
            .setParallelism(1);
    Queries.results(query, events).sinkTo(new SocketSink(host, Integer.parseInt(arguments[5])));
    job.execute("NEXMark query " + query);
  }
}

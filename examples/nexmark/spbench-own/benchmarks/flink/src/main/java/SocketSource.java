import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;

/** Reads events from one connection. */
@SuppressWarnings("deprecation")
final class SocketSource implements SourceFunction<Event> {
  private final String host;
  private final int port;
  private final boolean withExtra;
  private volatile boolean running = true;

  SocketSource(String host, int port, boolean withExtra) {
    this.host = host;
    this.port = port;
    this.withExtra = withExtra;
  }

  @Override
  public void run(SourceContext<Event> context) throws IOException {
    try (Socket socket = new Socket(host, port)) {
      BufferedReader lines =
          new BufferedReader(
              new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8), 1 << 16);
      for (String line = lines.readLine(); running && line != null; line = lines.readLine()) {
        context.collect(Event.parse(line, withExtra));
      }
    }
  }

  @Override
  public void cancel() {
    running = false;
  }
}

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** Each subtask writes lines to a connection of its own, and flushes at every watermark. */
record SocketSink(String host, int port) implements Sink<String> {
  @Override
  public SinkWriter<String> createWriter(WriterInitContext context) throws IOException {
    Socket socket = new Socket(host, port);
    socket.setTcpNoDelay(true);
    Writer lines =
        new BufferedWriter(
            new OutputStreamWriter(socket.getOutputStream(), StandardCharsets.UTF_8), 1 << 16);
    return new SinkWriter<>() {
      @Override
      public void write(String line, Context unused) throws IOException {
        lines.append(line).append('\n');
      }

      @Override
      public void writeWatermark(Watermark watermark) throws IOException {
        lines.flush();
      }

      @Override
      public void flush(boolean endOfInput) throws IOException {
        lines.flush();
      }

      @Override
      public void close() throws IOException {
        lines.close();
      }
    };
  }
}

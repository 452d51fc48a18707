/** A person, an auction or a bid. The fields are public, so that Flink treats it as a POJO. */
public class Event {
  public char kind;
  public long time;
  /** This is the id of the person or the auction, or of the auction that a bid is for. */
  public long id;
  /** This is a bid's bidder, or an auction's seller. */
  public long person;
  /** This is a bid's price, or an auction's expiry. */
  public long amount;

  public int category;
  /** This is a person's name, or a bid's padding. */
  public String text;

  public String city;
  public String state;

  /** A bid's padding is kept only if {@code withExtra} is true. */
  static Event parse(String line, boolean withExtra) {
    Fields fields = new Fields(line);
    Event event = new Event();
    event.kind = line.charAt(0);
    event.time = fields.skip(1).number();
    event.id = fields.number();
    switch (event.kind) {
      case 'B' -> {
        event.person = fields.number();
        event.amount = fields.number();
        event.text = withExtra ? fields.skip(2).text() : null;
      }
      case 'P' -> {
        event.text = fields.text();
        event.city = fields.skip(2).text();
        event.state = fields.text();
      }
      case 'A' -> {
        event.amount = fields.skip(4).number();
        event.person = fields.number();
        event.category = (int) fields.number();
      }
      default -> throw new IllegalArgumentException("This is no event: " + line);
    }
    return event;
  }

  Event copy() {
    Event copy = new Event();
    copy.kind = kind;
    copy.time = time;
    copy.id = id;
    copy.person = person;
    copy.amount = amount;
    copy.category = category;
    copy.text = text;
    copy.city = city;
    copy.state = state;
    return copy;
  }

  private static final class Fields {
    private final String line;
    private int start;
    private int end = -1;

    Fields(String line) {
      this.line = line;
    }

    Fields skip(int count) {
      for (int i = 0; i < count; i++) {
        start = end + 1;
        end = line.indexOf(',', start);
        end = end < 0 ? line.length() : end;
      }
      return this;
    }

    long number() {
      skip(1);
      return Long.parseLong(line, start, end, 10);
    }

    String text() {
      skip(1);
      return line.substring(start, end);
    }
  }
}

description: NEXMark on Apache Flink's DataStream API, which needs Java 17 and Maven
app: nexmark
transport: tcp
build: mvn -q -B compile dependency:copy-dependencies
program: >-
  java -XX:+UseParallelGC -Xmx2g -cp target/classes:target/dependency/* Nexmark
  {query} {nthreads} {lateness} {ip} {port} {output_port}

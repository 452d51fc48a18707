<!-- Names the broker that the Kafka tests start. See fetch_kafka in scripts/environment.sh. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>spbench</groupId>
  <artifactId>test-broker</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>4.4.0</version>
    </dependency>
  </dependencies>
</project>

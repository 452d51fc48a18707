"""A real Kafka broker on loopback."""

import shutil
import socket
import subprocess
from pathlib import Path

from support import ROOT, wait_for

JARS = ROOT / ".venv/kafka"
PASSWORD = "only-for-the-test-broker"
_LOGIN = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_me="{PASSWORD}";'


def why_no_broker():
    if not shutil.which("javac"):
        return "the Kafka tests need a Java development kit"
    return None if JARS.is_dir() else "there are no Kafka jars, which tests/run fetches with Maven"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def _accepts(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


class Broker:
    """`address` takes any client, and `guarded_address` only the user "me" with PASSWORD."""

    def __init__(self, folder):
        self.address, self.guarded_address, control = (free_address() for _ in range(3))
        self._logs = Path(folder, "logs")
        clients = f"PLAINTEXT://{self.address},GUARDED://{self.guarded_address}"
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{control}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{clients},CONTROLLER://{control}",
            "advertised.listeners": clients,
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,GUARDED:SASL_PLAINTEXT"
            ),
            "listener.name.guarded.sasl.enabled.mechanisms": "PLAIN",
            "listener.name.guarded.plain.sasl.jaas.config": _LOGIN,
            "offsets.topic.replication.factor": 1,
            "log.cleaner.enable": "false",
            "log.dirs": self._logs,
        }
        file = Path(folder, "server.properties")
        file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        self._java("kafka.tools.StorageTool", "format", "-t", "c3BiZW5jaC10ZXN0cy0wMQ", "-c", file)
        command = self._command("kafka.Kafka", file)
        self._process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        wait_for(lambda: self._process.poll() is not None or _accepts(self.address))
        self._folder = folder
        self.topics()

    @staticmethod
    def _command(*words):
        return ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*", *map(str, words)]

    def _java(self, *words):
        return subprocess.run(self._command(*words), capture_output=True, text=True, check=True)

    def _admin(self, statement):
        """Runs a statement with Kafka's own Java client, and returns what it prints."""
        source = Path(self._folder, "Ask.java")
        source.write_text(
            "import java.util.*; import org.apache.kafka.clients.admin.*;\n"
            "public class Ask { public static void main(String[] x) throws Exception {\n"
            f'try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", x[0]))) '
            f"{{ {statement} }} }} }}"
        )
        return self._java(source, self.address).stdout

    def topics(self):
        listing = "admin.listTopics().names().get().forEach(System.out::println);"
        return set(self._admin(listing).split())

    def make_topics(self, **partitions):
        listed = ", ".join(f'new NewTopic("{x}", {n}, (short) 1)' for x, n in partitions.items())
        self._admin(f"admin.createTopics(List.of({listed})).all().get();")

    def holds_messages(self):
        return any(each.stat().st_size for each in self._logs.glob("spbench-*-0/*.log"))

    def kill(self):
        self._process.kill()
        self._process.wait()

"""gRPC's standard interop cases, with their sizes and texts, against tests/interop."""

import queue
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf import descriptor_pb2
from harness import BUILD, FACTORY, POOL, Code, Lab, eventually, message_class, refused

REQUEST_SIZES, RESPONSE_SIZES = [27182, 8, 1828, 45904], [31415, 9, 2653, 58979]
METADATA = ("x-grpc-test-echo-initial", "test_initial_metadata_value"), (
    "x-grpc-test-echo-trailing-bin",
    b"\xab\xab\xab",
)
pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/rankfeed-interop").exists(), reason="it is built with the tests"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("interop"))
    try:
        yield lab.server("interop", lab.redis())
    finally:
        lab.close()


@pytest.fixture(scope="module")
def stub(server):
    POOL.Add(
        *descriptor_pb2.FileDescriptorSet.FromString(
            (BUILD / "generated/interop.bin").read_bytes()
        ).file
    )

    def callable_for(method):
        kind = "stream" if method.name in ("StreamingInputCall", "FullDuplexCall") else "unary"
        kind += "_stream" if method.name in ("StreamingOutputCall", "FullDuplexCall") else "_unary"

        def encode(fields):
            return FACTORY.GetPrototype(method.input_type)(**fields).SerializeToString()

        decode = message_class(method.output_type.full_name).FromString
        return getattr(server.channel, kind)(
            f"/grpc.testing.TestService/{method.name}", encode, decode
        )

    methods = POOL.FindServiceByName("grpc.testing.TestService").methods
    return SimpleNamespace(**{method.name: callable_for(method) for method in methods})


def payload(size):
    return {"payload": {"body": bytes(size)}}


def asking(*sizes, **timing):
    return {"response_parameters": [{"size": size} | timing for size in sizes]}


def test_empty_and_large_unary(stub):
    assert stub.EmptyCall({}).ByteSize() == 0
    assert stub.UnaryCall(payload(271828) | {"response_size": 314159}).payload.body == bytes(314159)


def test_client_and_server_streaming(stub):
    assert stub.StreamingInputCall(map(payload, REQUEST_SIZES)).aggregated_payload_size == 74922
    replies = stub.StreamingOutputCall(asking(*RESPONSE_SIZES))
    assert [len(reply.payload.body) for reply in replies] == RESPONSE_SIZES


def test_ping_pong_and_empty_stream(stub):
    requests = queue.Queue()
    replies = stub.FullDuplexCall(iter(requests.get, None))
    for sent, wanted in zip(REQUEST_SIZES, RESPONSE_SIZES):
        requests.put(payload(sent) | asking(wanted))
        assert len(next(replies).payload.body) == wanted
    requests.put(None)
    assert list(replies) == list(stub.FullDuplexCall(iter([]))) == []


def test_custom_metadata(stub):
    _, unary = stub.UnaryCall.with_call(
        payload(271828) | {"response_size": 314159}, metadata=METADATA
    )
    duplex = stub.FullDuplexCall(iter([payload(271828) | asking(314159)]), metadata=METADATA)
    assert len(list(duplex)) == 1
    for call in (unary, duplex):
        assert METADATA[0] in call.initial_metadata() and METADATA[1] in call.trailing_metadata()


@pytest.mark.parametrize(
    "message",
    ["test status message", "\t\ntest with whitespace\r\nand Unicode BMP ☺ and non-BMP 😈\t\n"],
)
def test_status_code_and_message(stub, message):
    request = {"response_status": {"code": 2, "message": message}}
    for call in (
        lambda: stub.UnaryCall(request),
        lambda: list(stub.FullDuplexCall(iter([request]))),
    ):
        with pytest.raises(grpc.RpcError) as caught:
            call()
        assert (caught.value.code(), caught.value.details()) == (Code.UNKNOWN, message)


def test_unimplemented_method_and_service(server, stub):
    with refused(Code.UNIMPLEMENTED):
        stub.UnimplementedCall({})
    with refused(Code.UNIMPLEMENTED):
        server.channel.unary_unary("/grpc.testing.UnimplementedService/UnimplementedCall")(b"")


def test_cancellation_and_deadlines_end_the_call_on_the_server_too(server, stub):
    def streams_are(count):
        eventually(lambda: server.metrics()["rankfeed_streams"] == count)

    silence, requests = queue.Queue(), queue.Queue()
    begun = stub.StreamingInputCall.future(iter(silence.get, None))
    answered = stub.FullDuplexCall(iter(requests.get, None))
    requests.put(payload(27182) | asking(31415))
    next(answered)
    streams_are(2)
    assert begun.cancel() and answered.cancel()
    streams_are(0)
    silence.put(None), requests.put(None)
    with refused(Code.DEADLINE_EXCEEDED):
        list(stub.StreamingOutputCall(asking(1, interval_us=10**9), timeout=0.2))
    streams_are(0)

"""Adds to a member's score, and shows the rows around it. See docs/clients.md."""

import os
import sys
import uuid
from pathlib import Path

import grpc
from rankfeed.v1 import ranking_pb2, ranking_pb2_grpc

POLICY = Path(__file__).parent / "../../deploy/service-config.json"


def main(board: str, member: str, points: str) -> None:
    address = os.environ.get("RANKFEED_RANKING", "127.0.0.1:7410")
    # Spreads calls over every address of the name, and retries those that a restart cuts off.
    options = [("grpc.service_config", POLICY.read_text())]
    with grpc.insecure_channel(f"dns:///{address}", options) as channel:
        ranking = ranking_pb2_grpc.RankingServiceStub(channel)
        # The request id keeps a retry from adding twice.
        score = ranking_pb2.SubmitScoreRequest(
            board_id=board, member_id=member, score=int(points), request_id=str(uuid.uuid4())
        )
        ranking.SubmitScore(score, timeout=5)
        around = ranking_pb2.GetAroundRequest(board_id=board, member_id=member, size=3)
        for entry in ranking.GetAround(around, timeout=5).entries:
            print(entry.rank, entry.member_id, entry.score)


if __name__ == "__main__":
    main(*sys.argv[1:])

// Adds to a member's score, and shows the rows around it. See docs/clients.md.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const inCheckout = (path) => join(import.meta.dirname, "../..", path);

// Scores are int64, which a Number would round.
const options = { includeDirs: [inCheckout("proto")], longs: String, defaults: true };
const { rankfeed } = grpc.loadPackageDefinition(loader.loadSync("rankfeed/v1/ranking.proto", options));

const address = process.env.RANKFEED_RANKING ?? "127.0.0.1:7410";
const ranking = new rankfeed.v1.RankingService(`dns:///${address}`, grpc.credentials.createInsecure(), {
  // Spreads calls over every address of the name, and retries those that a restart cuts off.
  "grpc.service_config": readFileSync(inCheckout("deploy/service-config.json"), "utf8"),
});
const call = (method, request) => promisify(ranking[method]).call(ranking, request, { deadline: Date.now() + 5000 });

const [boardId, memberId, score] = process.argv.slice(2);
// The request id keeps a retry from adding twice.
await call("SubmitScore", { boardId, memberId, score, requestId: crypto.randomUUID() });
const { entries } = await call("GetAround", { boardId, memberId, size: 3 });
for (const entry of entries) console.log(entry.rank, entry.memberId, entry.score);
ranking.close();

"""The feed rule, against a brute-force model."""

import random

import pytest
from harness import concurrently
from product import settle, whole_feed


class Model:
    def __init__(self):
        self.posts, self.follows = [], set()

    def feed(self, reader):
        visible = [p for p in self.posts if p[0] == reader or (reader, p[0]) in self.follows]
        return [body for _, body in reversed(visible)]


def take_step(rng, feed, store, model, users):
    user, other = rng.sample(users, 2)
    action = rng.choices(["post", "follow", "unfollow", "read", "lose"], [10, 4, 3, 5, 0.5])[0]
    if action == "post":
        model.posts.append((user, str(len(model.posts))))
        feed.Publish(author_id=user, body=model.posts[-1][1].encode())
    elif action == "follow":
        model.follows.add((user, other))
        feed.Follow(user_id=user, target_id=other)
    elif action == "unfollow":
        model.follows.discard((user, other))
        feed.Unfollow(user_id=user, target_id=other)
    elif action == "lose":
        for key in store.keys(f"*inbox:{user}"):
            store.client.delete(key)
    else:
        settle(feed)
        assert whole_feed(feed, user, rng.choice([2, 7, 30, 200])) == model.feed(user)


@pytest.fixture
def replicas(lab, store):
    """They disagree about the threshold and the inbox size, as during a change of settings."""
    settings = [(4, 3), (5, 40), (100, 8)]
    return [lab.feed(store, threshold=threshold, inbox=inbox) for threshold, inbox in settings]


@pytest.mark.parametrize("seed", range(3))
def test_every_feed_is_all_posts_by_those_followed_now(store, replicas, seed):
    rng, model = random.Random(seed), Model()
    users = [f"user{n}" for n in range(7)]
    for _ in range(600):
        take_step(rng, rng.choice(replicas), store, model, users)
    for user in users:
        counts = replicas[0].GetUser(user_id=user)
        assert counts.follower_count == sum(target == user for _, target in model.follows)
        assert counts.following_count == sum(reader == user for reader, _ in model.follows)
        assert counts.post_count == sum(author == user for author, _ in model.posts)


def test_concurrent_writers_and_readers_leave_every_feed_exact(replicas):
    users = [f"user{n}" for n in range(8)]

    def act(user):
        """Only this thread changes whom the user follows, so it knows that at each read."""
        rng, following, posts = random.Random(user), {user}, []
        for _ in range(250):
            feed, other, chance = rng.choice(replicas), rng.choice(users), rng.random()
            if chance < 0.4:
                posts.append(feed.Publish(author_id=user, body=b"%f" % chance).post)
            elif chance < 0.6 and other != user:
                following ^= {other}
                (feed.Follow if other in following else feed.Unfollow)(
                    user_id=user, target_id=other
                )
            else:
                assert {
                    item.post.author_id for item in feed.GetFeed(user_id=user).items
                } <= following
        return following, posts

    results = concurrently(act, users)
    settle(replicas[0])
    posts = sorted((p for _, own in results for p in own), key=lambda p: p.id, reverse=True)
    for user, (following, _) in zip(users, results):
        expected = [p.body.decode() for p in posts if p.author_id in following]
        assert whole_feed(replicas[1], user, 9) == expected

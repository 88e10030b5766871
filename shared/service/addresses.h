/* Where the services listen, and are looked for, unless a flag says otherwise. */
#pragma once

#define RANKING_ADDRESS "127.0.0.1:7410"
#define SCHEDULER_ADDRESS "127.0.0.1:7411"
#define FEED_ADDRESS "127.0.0.1:7412"

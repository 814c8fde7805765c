/* What the network needs of a transport. UCX provides it; tests wrap the table.
 * Once the job runs, every call is made under the engine's lock. */
#ifndef CM_NETWORK_TRANSPORT_H
#define CM_NETWORK_TRANSPORT_H

#include <communication/abi.h>

#include <stdbool.h>

/* Payloads up to this size travel with their header; longer ones wait for the receiver. */
#define EAGER_BYTES ((size_t)32 << 10)
#define MAX_KEY_BYTES 2048

/* A connection to one peer, a registered range, and a peer's key to one. */
struct link;
struct registration;
struct remote_key;

struct buffer {
    void *address;
    size_t bytes;
    bool on_gpu;
};

/* Called exactly once, perhaps before the call that it was given to returns. A failure is
 * explained. It may send and schedule, but not wait or connect. */
struct completion {
    void (*done)(struct completion *completion, comm_status_t status);
};

/* A message that has arrived. Its header and data last until the callback returns. */
struct arrival {
    const void *header;
    size_t header_bytes;
    size_t payload_bytes;
    /* The payload, or NULL and an offer of it. */
    const void *data;
    void *offer;
};

struct transport_events {
    /* Returns true if it has taken the offer, and will accept it. */
    bool (*arrived)(const struct arrival *arrival);
    /* The failure is explained. */
    void (*link_failed)(void *owner);
};

/* An address names either network cards alone, or the transport's shared memory too. */
enum address_reach {
    REACH_CARDS,
    REACH_ALL,
    REACHES
};

struct transport_facts {
    struct buffer addresses[REACHES];
    int fd;
    /* A card does put and get in hardware. */
    bool has_rdma;
    /* Which runtime's addresses it can send from and receive into, on any thread. */
    bool takes_hip;
    bool takes_cuda;
};

struct transport {
    comm_status_t (*open)(const struct transport_events *events, size_t header_bytes,
                          struct transport_facts *facts);
    void (*close)(void);
    unsigned (*progress)(void);
    bool (*arm)(void);

    /* A `breakable` link can be closed by force. Both ends must choose alike. */
    comm_status_t (*connect)(const void *address, bool breakable, void *owner, struct link **link);
    /* By force, whatever is in flight on it ends with an error; otherwise it is delivered first. */
    void (*disconnect)(struct link *link, bool by_force, struct completion *completion);

    /* The header and payload are in use until the completion. Messages may overtake each other. */
    void (*send)(struct link *link, const void *header, size_t header_bytes, struct buffer payload,
                 struct completion *completion);
    void (*accept)(void *offer, struct buffer into, struct completion *completion);

    /* These complete once the data is at its destination. */
    void (*put)(struct link *link, struct buffer from, uint64_t address, struct remote_key *key,
                struct completion *completion);
    void (*get)(struct link *link, struct buffer into, uint64_t address, struct remote_key *key,
                struct completion *completion);

    /* Stores a packed key, which lasts as long as the registration. */
    comm_status_t (*register_memory)(void *address, size_t bytes,
                                     struct registration **registration, struct buffer *packed_key);
    void (*unregister_memory)(struct registration *registration);
    comm_status_t (*unpack_key)(struct link *link, const void *packed, struct remote_key **key);
    void (*release_key)(struct remote_key *key);
};

extern const struct transport cm_ucx_transport;

/* The one in use. A test may replace it before init. */
extern const struct transport *cm_transport;

#endif

/* Small and large copies to allocated and to exposed host memory, for tests of other things. */
#ifndef TESTS_SUPPORT_TRAFFIC_H
#define TESTS_SUPPORT_TRAFFIC_H

struct traffic {
    unsigned char *allocated;
    unsigned char *exposed;
};

/* Both are collective. */
struct traffic traffic_create(void);
void traffic_destroy(struct traffic traffic);

/* Writes to one locale and reads back. Its owner can then verify what it was sent. */
void traffic_send(struct traffic traffic, int locale);
void traffic_verify(struct traffic traffic);

/* Collective: all of the above, from every locale to the next. */
void traffic_exchange(void);

#endif

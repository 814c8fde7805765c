/* Memory of every kind on every locale, and what each byte of it should hold.
 *
 * All locales plan the same operations, relative to themselves, so each can work out what the
 * others have done to its memory. */
#ifndef TESTS_DEVICE_MODEL_H
#define TESTS_DEVICE_MODEL_H

#include "suite.h"

#include <map>
#include <string>

enum space {
    SYMMETRIC_GPU,
    SYMMETRIC_HOST,
    LOCAL_GPU,
    LOCAL_HOST,
    EXPOSED_GPU,
    EXPOSED_HOST,
    /* The library has not been told of these two. */
    DEVICE,
    PINNED,
    SPACE_COUNT
};

/* Whose memory, in steps round the ring of locales. PLAIN is this one's, by a plain pointer. */
enum distance {
    PLAIN = -1,
    OWN,
    NEXT,
    THIRD
};

struct side {
    space kind;
    distance owner;
};

struct place {
    side end;
    size_t offset;

    place operator+(ptrdiff_t bytes) const {
        return {end, offset + static_cast<size_t>(bytes)};
    }

    /* What the previous locale's calls name when this locale's name this place. */
    place at_home() const {
        return {{end.kind, OWN}, offset};
    }

    unsigned char *bytes() const;

    template <class T>
    T *as() const {
        return reinterpret_cast<T *>(bytes());
    }

    /* This locale's plain pointer at the same offset. */
    template <class T>
    T *plain() const {
        return place{{end.kind, PLAIN}, offset}.as<T>();
    }
};

/* Both are collective. */
void spaces_create();
void spaces_destroy();

bool is_on_gpu(space kind);
std::string name_of(side end);

/* On each side of a claim. */
constexpr size_t GUARD_BYTES = 16;

class model {
  public:
    /* Before start. The place is aligned to 16 bytes, and a failure near it quotes the label. */
    place claim(side end, size_t bytes, const std::string &label = "");
    void preset(place where, const void *value, size_t bytes);
    place claim_zeros(side end, size_t bytes, const std::string &label = "");

    /* Collective. Fills all that is claimed with the presets, or else with a pattern. */
    void start();

    /* After start. What the place, as seen from `steps` locales back, held at the start. */
    const unsigned char *initial(place where, int steps = 0);
    void expect_copy(place dst, place src, size_t bytes);
    void expect_value(place dst, const void *value, size_t bytes);

    /* Collective, and begins with a barrier. */
    void check();

  private:
    using image = std::vector<unsigned char>;

    size_t used[SPACE_COUNT] = {};
    image expected[SPACE_COUNT];
    std::map<size_t, std::string> labels[SPACE_COUNT];
    std::vector<std::pair<place, image>> presets;
    std::map<std::pair<space, int>, image> initials;
};

#endif

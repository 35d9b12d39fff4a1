// A million people's names, and a tenth as many as someone typed them, most with a slip.
#include "bench/generators/data_sets.h"
#include "bench/generators/skew.h"

namespace tenon::bench {

void write_names(double scale) {
  const uint64_t people = scaled(1e6, scale);
  write_file("register.csv", "id,name", people,
             [](fmt::ostream& file, uint64_t row) { file.print("{},{}\n", row, person_name(row)); });
  write_file("typed.csv", "id,name", people / 10, [&](fmt::ostream& file, uint64_t row) {
    std::string name = person_name(draw(row, 0, people));
    const size_t place = 1 + draw(row, 1, name.size() - 1);
    name.replace(place, draw(row, 2, 2), letters(row, 3, 0, 1));
    file.print("{},{}\n", row, name);
  });
}

}  // namespace tenon::bench

// Films, and who and what is linked to them, in the manner of the Join Order Benchmark's data.
//
// A popular film has far more rows in every linking table, so joins through films multiply. A film's country goes with
// its companies' and its language, its genre with its keywords, and its popularity with its year and votes.
#include "bench/generators/data_sets.h"
#include "bench/generators/skew.h"

namespace tenon::bench {
namespace {

constexpr uint64_t kCountries = 60;
constexpr uint64_t kGenres = 24;
constexpr double kFilmSkew = 0.45;
constexpr std::array<std::string_view, 10> kCreditNotes = {
    "", "", "", "", "", "", "(voice)", "(uncredited)", "(executive)", "(archive)"};
constexpr std::array<std::string_view, 5> kReleaseNotes = {"cinema", "television", "disc", "worldwide",
                                                           "co-production"};

uint64_t country_of_film(uint64_t rank) { return skewed(rank, 0, kCountries); }
uint64_t genre_of_film(uint64_t rank) { return skewed(rank, 1, kGenres, 0.5); }

void write_list(const char* name, std::string_view header, const std::vector<std::string_view>& labels) {
  write_file(name, header, labels.size(),
             [&](fmt::ostream& file, uint64_t row) { file.print("{},{}\n", row + 1, labels[row]); });
}

// In the order of their ids.
template <typename WriteRow>
void write_ranked(const char* name, std::string_view header, uint64_t count, WriteRow write_row) {
  std::vector<uint32_t> ranks(count);
  for (uint64_t rank = 0; rank < count; ++rank) ranks[id_of_rank(rank, count) - 1] = rank;
  write_file(name, header, count, [&](fmt::ostream& file, uint64_t row) { write_row(file, row + 1, ranks[row]); });
}

// Most of the time, a rank whose remainder by `kinds` is `kind`.
uint64_t mostly_of_kind(uint64_t row, uint64_t count, uint64_t kinds, uint64_t kind) {
  const uint64_t rank = skewed(row, 20, count);
  return draw(row, 21, 4) == 0 ? rank : (rank / kinds * kinds + kind) % count;
}

}  // namespace

void write_films(double scale) {
  const uint64_t films = scaled(1e6, scale);
  const uint64_t people = scaled(1.5e6, scale);
  const uint64_t characters = scaled(1e6, scale);
  const uint64_t companies = scaled(100e3, scale);
  const uint64_t keywords = scaled(60e3, scale);
  write_list("film_kinds.csv", "id,kind", {"feature", "episode", "short", "series", "video", "game"});
  write_list("company_roles.csv", "id,kind", {"distributor", "producer", "effects", "other"});
  write_list("jobs.csv", "id,job",
             {"actor", "actress", "producer", "writer", "director", "editor", "composer", "designer"});
  write_list("topics.csv", "id,topic",
             {"genre", "country", "language", "release", "budget", "votes", "rating", "birthplace", "biography"});
  write_list("link_kinds.csv", "id,link", {"follows", "references", "remakes", "spoofs", "features"});
  write_ranked("films.csv", "id,title,kind_id,made", films, [&](fmt::ostream& file, uint64_t id, uint64_t rank) {
    const uint64_t age = skewed(rank, 2, rank < films / 20 ? 40 : 110, 0.5);
    file.print("{},{},{},{}\n", id, capitalised(phrase(rank, 3, 4)),
               1 + (rank < films / 50 ? 0 : skewed(rank, 4, 6, 0.4)),
               draw(rank, 5, 30) == 0 ? "" : std::to_string(2025 - age));
  });
  write_ranked("people.csv", "id,name,gender", people, [](fmt::ostream& file, uint64_t id, uint64_t rank) {
    file.print("{},{},{}\n", id, person_name(rank), draw(rank, 6, 5) == 0 ? "" : rank % 2 == 0 ? "m" : "f");
  });
  write_ranked("characters.csv", "id,name", characters, [](fmt::ostream& file, uint64_t id, uint64_t rank) {
    file.print("{},{}\n", id, person_name(rank + 7'000'000));
  });
  write_ranked("companies.csv", "id,name,country", companies, [](fmt::ostream& file, uint64_t id, uint64_t rank) {
    file.print("{},{} {},country-{}\n", id, capitalised(word(rank, 3)), rank % 3 == 0 ? "Film" : "Media",
               rank % kCountries);
  });
  write_ranked("keywords.csv", "id,keyword", keywords, [](fmt::ostream& file, uint64_t id, uint64_t rank) {
    file.print("{},{}-{}\n", id, word(rank % 500, 2), rank);
  });
  // Each table has its own rows, so that a film's rows in one say nothing of their places in another.
  const auto write_links = [&](const char* name, std::string_view header, double rows, uint64_t table, auto write_row) {
    write_file(name, header, scaled(rows, scale), [&](fmt::ostream& file, uint64_t own) {
      const uint64_t row = own * 8 + table;
      const uint64_t film = skewed(row, 10, films, kFilmSkew);
      file.print("{},", id_of_rank(film, films));
      write_row(file, row, film);
    });
  };
  write_links("credits.csv", "film_id,person_id,character_id,job_id,note", 10e6, 0,
              [&](fmt::ostream& file, uint64_t row, uint64_t) {
                const uint64_t person = skewed(row, 11, people, 0.5);
                const uint64_t job = draw(person, 12, 3) == 0 ? 2 + draw(person, 13, 6) : person % 2;
                file.print("{},{},{},{}\n", id_of_rank(person, people),
                           job < 2 ? std::to_string(id_of_rank(skewed(row, 14, characters, 0.5), characters)) : "",
                           job + 1, kCreditNotes[draw(row, 15, job < 2 ? 8 : 10)]);
              });
  write_links("film_companies.csv", "film_id,company_id,role_id,note", 1.5e6, 1,
              [&](fmt::ostream& file, uint64_t row, uint64_t film) {
                const uint64_t company = mostly_of_kind(row, companies, kCountries, country_of_film(film));
                file.print("{},{},({}) ({})\n", id_of_rank(company, companies), 1 + skewed(row, 11, 4, 0.5),
                           2025 - skewed(film, 2, 60, 0.5), kReleaseNotes[skewed(row, 12, 5, 0.4)]);
              });
  write_links("film_keywords.csv", "film_id,keyword_id", 2.5e6, 2,
              [&](fmt::ostream& file, uint64_t row, uint64_t film) {
                file.print("{}\n", id_of_rank(mostly_of_kind(row, keywords, kGenres, genre_of_film(film)), keywords));
              });
  write_links("film_facts.csv", "film_id,topic_id,fact", 6e6, 3, [&](fmt::ostream& file, uint64_t row, uint64_t film) {
    const bool is_odd = draw(row, 11, 5) == 0;
    const uint64_t country = is_odd ? draw(row, 12, kCountries) : country_of_film(film);
    switch (draw(row, 13, 8)) {
      case 0:
      case 1: return file.print("1,genre-{}\n", is_odd ? draw(row, 12, kGenres) : genre_of_film(film));
      case 2: return file.print("2,country-{}\n", country);
      case 3: return file.print("3,language-{}\n", country / 2);
      case 4: return file.print("5,budget {}000\n", 1 + skewed(row, 14, 90'000));
      default:
        return file.print("4,country-{}: day {} of {}\n", country, draw(row, 14, 365), 2025 - skewed(film, 2, 60, 0.5));
    }
  });
  write_links("film_links.csv", "film_id,other_id,kind_id", 60e3, 4, [&](fmt::ostream& file, uint64_t row, uint64_t) {
    file.print("{},{}\n", id_of_rank(skewed(row, 11, films, kFilmSkew), films), 1 + skewed(row, 12, 5, 0.4));
  });
  write_file("film_scores.csv", "film_id,topic_id,score", films / 2, [&](fmt::ostream& file, uint64_t row) {
    const uint64_t film = row / 2;
    file.print("{},{},{}\n", id_of_rank(film, films), 6 + row % 2,
               row % 2 == 0 ? 5 + films / (film + 1) : 100 - skewed(film, 7, 90, 0.1));
  });
  write_file("aliases.csv", "person_id,name", scaled(400e3, scale), [&](fmt::ostream& file, uint64_t row) {
    file.print("{},{}\n", id_of_rank(skewed(row, 16, people, 0.5), people), person_name(row + 9'000'000));
  });
  write_file("person_facts.csv", "person_id,topic_id,fact", scaled(1e6, scale), [&](fmt::ostream& file, uint64_t row) {
    file.print("{},{},{}\n", id_of_rank(skewed(row, 17, people, 0.5), people), 8 + row % 2,
               phrase(row, 18, row % 2 == 0 ? 2 : 8));
  });
}

}  // namespace tenon::bench

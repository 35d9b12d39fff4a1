// The page index of a file that is being written. It lies between the last row group and the footer.
#pragma once

#include "formats/parquet/chunk_writer.h"
#include "io/output_file.h"

namespace tenon::connectors::parquet {

class IndexWriter {
 public:
  // The chunks have their offsets in the file. A group gets an index only if some column's bounds are of use.
  void add_group(size_t group, std::span<const ChunkWriter::Finished> chunks);
  // Tells the groups' chunks where their parts lie.
  void append_to(OutputFile& file, std::vector<RowGroup>& groups) const;

 private:
  struct Part {
    size_t group;
    size_t leaf;
    std::string bytes;
  };

  std::vector<Part> bounds_;
  std::vector<Part> places_;
};

}  // namespace tenon::connectors::parquet

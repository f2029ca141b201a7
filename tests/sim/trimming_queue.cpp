// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/trimming_queue.h"

#include <algorithm>
#include <stdexcept>

namespace sdr::sim {

TrimmingQueue::TrimmingQueue(const sdr_dcp_options& options, std::uint64_t seed)
    : port_{.options = options}, random_(seed) {
  if (const char* problem = sdr_dcp_check(&options)) throw std::invalid_argument(problem);
}

sdr_dcp_options TrimmingQueue::for_buffer(std::uint64_t bytes) {
  sdr_dcp_options options;
  sdr_dcp_defaults(&options);
  options.control_limit = std::max<std::uint64_t>(bytes / 8, SDR_DCP_MIN_QUEUE_BYTES);
  options.limit = options.trim_threshold =
      std::max<std::uint64_t>(bytes - bytes / 8, SDR_DCP_MIN_QUEUE_BYTES);
  options.ecn_threshold = 0;
  return options;
}

sdr_dcp_class TrimmingQueue::classify(const Packet& packet) const {
  const sdr_dcp_options& options = port_.options;
  const std::uint32_t dscp = packet.kind == Kind::trimmable ? options.dscp_data
                             : packet.kind == Kind::trimmed ? options.dscp_trimmed
                                                            : options.dscp_control;
  return sdr_dcp_classify(&options, dscp, packet.type());
}

void TrimmingQueue::enqueue(Packet packet, Time) {
  const auto random = static_cast<std::uint32_t>(random_.next());
  bool control = false;
  switch (sdr_dcp_admit(&port_, classify(packet), packet.frame_bytes, random)) {
    case SDR_DCP_MARK:
      packet.congestion_mark |= packet.ecn_capable;
      stats.marked += packet.ecn_capable;
      break;
    case SDR_DCP_TO_DATA:
      break;
    case SDR_DCP_TRIM:
      stats.refused_bytes += packet.frame_bytes;
      packet.trim(port_.options.trim_bytes);
      ++stats.trimmed;
      [[fallthrough]];
    case SDR_DCP_TO_CONTROL:
      control = true;
      break;
    case SDR_DCP_DROP_CONTROL:
      ++stats.dropped_control;
      [[fallthrough]];
    case SDR_DCP_DROP_DATA:
      ++stats.dropped;
      stats.refused_bytes += packet.can_trim() ? packet.frame_bytes : 0;
      return;
  }
  sdr_dcp_queued(&port_, control, packet.frame_bytes);
  (control ? control_ : data_).push_back(std::move(packet));
}

Packet TrimmingQueue::dequeue(Time) {
  const bool control = sdr_dcp_control_is_next(&port_);
  std::deque<Packet>& queue = control ? control_ : data_;
  Packet packet = std::move(queue.front());
  queue.pop_front();
  sdr_dcp_sent(&port_, control, packet.frame_bytes);
  return packet;
}

}  // namespace sdr::sim

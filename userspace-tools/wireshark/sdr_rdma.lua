-- SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
-- Wireshark dissector for version 2 of sdr_rdma's wire format. It verifies no tags, and shows a
-- sealed body as opaque bytes.
-- For another UDP port, use "Decode As", or tshark -d udp.port==PORT,sdr.

local sdr = Proto("sdr", "sdr_rdma")

local WIRE_VERSION = 2
local UDP_PORT = 4792
local HEADER_BYTES = 48
local ECHO_REQUEST, ECHO_REPLY = 0xfe, 0xff

local TYPES = {
  "Data", "Parity", "Probe", "ACK", "Header-only", "Hello", "Datagram", "Slice", "Notice",
  "Notice ACK", "Restart",
  [ECHO_REQUEST] = "Echo request", [ECHO_REPLY] = "Echo reply",
}
local OPERATIONS = {
  "SEND", "WRITE", "READ", "Compare and swap", "Fetch and add", "Atomic WRITE", "FLUSH",
  [16] = "Response", [17] = "Report", [18] = "Probe",
}
local CODES = { [0] = "none", "XOR", "MDS" }

local fields = {}
local INTEGERS = {
  ProtoField.uint8, ProtoField.uint16, ProtoField.uint24, ProtoField.uint32, [8] = ProtoField.uint64,
}

-- Each member is { name, bytes, label }, with hex, opaque, names or bits if it has them. One without
-- a name is reserved. One that several structures share has the prefix of the first.
local function structure(prefix, title, members)
  local size = 0
  for _, member in ipairs(members) do
    size = size + member[2]
    if member[1] and not member.field then
      local name = prefix .. "." .. member[1]
      member.field = member.opaque and ProtoField.bytes(name, member[3]) or
          INTEGERS[member[2]](name, member[3], member.hex and base.HEX or base.DEC, member.names)
      table.insert(fields, member.field)
      for _, flag in ipairs(member.bits or {}) do
        flag.field = ProtoField.bool(name .. "." .. flag[1], flag[3], 8, nil, flag[2])
        table.insert(fields, flag.field)
      end
    end
  end
  return { title = title, members = members, size = size }
end

-- A header is the common part, and then one of the next three.
local COMMON = structure("sdr", nil, {
  { "version", 1, "Version" },
  { "type", 1, "Type", names = TYPES },
  { "flags", 1, "Flags", hex = true, bits = {
    { "ack_now", 0x01, "Acknowledge at once" }, { "coded", 0x02, "In a code group" },
    { "first", 0x04, "First of its batch" }, { "management", 0x08, "From QP 1" } } },
  { "path", 1, "Path" },
  { "header_tag", 8, "Header tag", opaque = true },
})

local BODY_LEN = { "body_len", 2, "Body length" }
local KEY_ID = { "key_id", 1, "Key id" }
local BODY_TAG = { "body_tag", 16, "Body tag", opaque = true }
local SENDER_ID = { "sender_id", 8, "Sender's id", hex = true }
local KEY_CHECK = { "key_check", 1, "Key check", hex = true }

local IN_FLOW = structure("sdr", nil, {
  { "flow_id", 4, "Flow", hex = true },
  { "group", 3, "Code group" },
  { "index", 1, "Index in the group" },
  { "txn", 4, "Transmission or control number" },
  { "dsn", 4, "Data number" },
  BODY_LEN,
  { "lane", 1, "Lane" },
  KEY_ID,
  BODY_TAG,
})
local DSN_OFFSET = 24

local LOOSE = structure("sdr", nil, {
  SENDER_ID,
  { "stamp", 8, "Stamp (ns since 1970)" },
  BODY_LEN,
  KEY_CHECK,
  KEY_ID,
  BODY_TAG,
})

local RESTART = structure("sdr.restart", nil, {
  SENDER_ID,
  { "txn", 4, "Answered packet's number" },
  { "flow_id", 4, "Answered packet's flow", hex = true },
  BODY_LEN,
  KEY_CHECK,
  KEY_ID,
  { "header_tag", 8, "Answered packet's header tag", opaque = true },
  { "lane", 1, "Answered packet's lane" },
  { "type", 1, "Answered packet's type", names = TYPES },
  { nil, 6 },
})

local HEADERS = { Hello = LOOSE, Datagram = LOOSE, Restart = RESTART }

local SHAPE = structure("sdr.parity", "Shape of the group", {
  { nil, 1 },
  { "code", 1, "Code", names = CODES },
  { "k", 1, "Data packets" },
  { "m", 1, "Parity packets" },
})

local SEGMENT = structure("sdr.segment", "Segment", {
  { "op", 1, "Operation", names = OPERATIONS },
  { "flags", 1, "Flags", hex = true, bits = {
    { "imm", 0x01, "Immediate data" }, { "invalidate", 0x02, "Invalidate" },
    { "solicited", 0x04, "Solicited" }, { "urgent", 0x08, "Urgent" },
    { "hungry", 0x10, "Wants more credit" } } },
  { "len", 2, "Length" },
  { "qpn", 4, "QP" },
  { "nonce", 4, "Nonce", hex = true },
  { "sender_nonce", 4, "Sender's nonce", hex = true },
  { "msn", 4, "Message number" },
  { "barrier", 4, "Barrier" },
  { "offset", 4, "Offset" },
  { "total", 4, "Message length" },
  { "key", 4, "Key or receive index", hex = true },
  { "imm", 4, "Immediate", hex = true },
  { "addr", 8, "Address", hex = true },
})

local ACK = structure("sdr.ack", "Acknowledgement", {
  { "serial", 4, "Serial" },
  { "next_dsn", 4, "Next data number" },
  { "free_kib", 4, "Free budget (KiB)" },
  { "ce_packets", 4, "Packets marked CE" },
  { "clock_ns", 8, "Clock (ns)" },
  { "max_packet", 2, "Largest packet" },
  { "nr_echoes", 1, "Arrivals" },
  { "nr_blocks", 1, "Blocks" },
})

local ARRIVAL = structure("sdr.arrival", "Newest arrival on a path", {
  { "txn", 4, "Transmission number" },
  { "age_ns", 4, "Age (ns)" },
})

local BLOCK = structure("sdr.block", "Block", {
  { "first_txn", 4, "First transmission number" },
  { "arrived", 8, "Arrived", hex = true },
  { "rebuilt", 8, "Rebuilt", hex = true },
})

local TRIMMED = structure("sdr.ho", "Trimmed packet", {
  { "txn", 4, "Transmission number" },
  { "dsn", 4, "Data number" },
})

local HELLO = structure("sdr.hello", "Hello", {
  { "qpn", 4, "QP" },
  { "sender_qpn", 4, "Sender's QP" },
  { "echo_nonce", 4, "Echoed nonce", hex = true },
  { "sender_nonce", 4, "Sender's nonce", hex = true },
  { "flow_id", 8, "Flow", hex = true },
  { "sender_flow_id", 8, "Sender's flow", hex = true },
  { "echo_stamp", 8, "Echoed time" },
  { "sender_stamp", 8, "Sender's time" },
  { "free_kib", 4, "Free budget (KiB)" },
  { "max_packet", 2, "Largest packet" },
  { "tclass", 1, "Traffic class" },
  { "sender_tclass", 1, "Sender's traffic class" },
  { "flags", 1, "Flags", hex = true, bits = {
    { "paired", 0x01, "Paired" }, { "unreliable", 0x02, "Unreliable" } } },
  { nil, 3 },
  { "credit_kib", 4, "Credit (KiB)" },
})

local SLICE = structure("sdr.slice", "Slice", {
  { "offset", 2, "Offset in the packet's body" },
  { "whole_len", 2, "Length of that body" },
  { "whole_key_id", 1, "Key id of that body" },
  { nil, 3 },
  { "whole_tag", 16, "Tag of that body", opaque = true },
})

local NOTICE = structure("sdr.notice", "End of a QP", {
  { "id", 4, "Notice" },
  { "flags", 1, "Flags", hex = true, bits = { { "draining", 0x01, "Draining" } } },
  { nil, 1 },
  { "qpn", 4, "QP" },
  { "nonce", 4, "Nonce", hex = true },
  { "sender_nonce", 4, "Sender's nonce", hex = true },
  { "msn", 4, "First message not carried out" },
  { "completed_msn", 4, "First own request not completed" },
  { "refusal", 1, "Refusal" },
  { "end_flags", 1, "Flags of the QP", hex = true, bits = { { "used", 0x01, "Used" } } },
})

local NOTICE_ACK = structure("sdr.notice_ack", nil, { { "id", 4, "Notice" } })

local DATAGRAM = structure("sdr.datagram", "Datagram", {
  { "dest_qpn", 4, "QP" },
  { "src_qpn", 4, "Sender's QP" },
  { "qkey", 4, "Q_Key", hex = true },
  { "imm", 4, "Immediate", hex = true },
  { "copy_id", 4, "Copy id", hex = true },
  { "flags", 1, "Flags", hex = true },
  { nil, 3 },
})

local ECHO = structure("sdr.echo", nil, {
  { "version", 1, "Version" },
  { "type", 1, "Type", names = TYPES },
  { "received", 2, "Bytes received" },
  { "magic", 4, "Magic", hex = true },
  { "token", 8, "Token", hex = true },
  { "max_packet", 4, "Largest packet" },
  { "flags", 4, "Flags", hex = true },
})
local HAS_SEALING = 1

local ECHO_SEALING = structure("sdr.echo", "Sealing", {
  { "encryption", 1, "Encryption", names = { [0] = "off", "on" } },
  { "nr_keys", 1, "Keys" },
  { nil, 6 },
  { "fingerprint", 8, "Fingerprint of the key that is sent with", opaque = true },
  { "other_fingerprint", 8, "Fingerprint of the other key", opaque = true },
  { "clock_ns", 8, "Clock (ns since 1970)" },
})

local payload = ProtoField.bytes("sdr.payload", "Payload")
local sealed = ProtoField.bytes("sdr.sealed", "Sealed bytes")
table.insert(fields, payload)
table.insert(fields, sealed)
sdr.fields = fields

local cut_short = ProtoExpert.new("sdr.trimmed", "Shorter than its header says: trimmed on the way",
                                  expert.group.SEQUENCE, expert.severity.NOTE)
local other_version = ProtoExpert.new("sdr.other_version", "Another wire version",
                                      expert.group.UNDECODED, expert.severity.WARN)
sdr.experts = { cut_short, other_version }

-- Reads the bytes from `position` up to `limit` into a tree.
local Reader = {}
Reader.__index = Reader

-- Returns the members of up to four bytes by name, or nil if the structure is not all there.
function Reader:read(layout)
  if self.position + layout.size > self.limit then return nil end
  local tree = self.tree
  if layout.title then tree = tree:add(self.buffer(self.position, layout.size), layout.title) end
  local values = {}
  for _, member in ipairs(layout.members) do
    if member.field then
      local range = self.buffer(self.position, member[2])
      local item = tree:add(member.field, range)
      for _, flag in ipairs(member.bits or {}) do item:add(flag.field, range) end
      if member[2] <= 4 then values[member[1]] = range:uint() end
    end
    self.position = self.position + member[2]
  end
  return values
end

-- By default, all that is left.
function Reader:read_payload(bytes)
  bytes = math.min(bytes or math.huge, self.limit - self.position)
  if bytes > 0 then
    self.tree:add(self.sealed and sealed or payload, self.buffer(self.position, bytes))
  end
  self.position = self.position + bytes
end

function Reader:at_padding()
  return self.position >= self.limit or self.buffer(self.position, 1):uint() == 0
end

-- Each reads the body of one type of packet, and may return more words for the summary.
local bodies = {}

function bodies.Data(reader, header)
  local words = { "dsn=" .. header.dsn }
  while not reader:at_padding() do
    local segment = reader:read(SEGMENT)
    if not segment then break end
    reader:read_payload(segment.len)
    table.insert(words, string.format("[%s qp=%.0f offset=%.0f len=%.0f]",
                                      OPERATIONS[segment.op] or "?", segment.qpn, segment.offset,
                                      segment.len))
  end
  return table.concat(words, " ")
end

function bodies.Parity(reader, header)
  local body = reader.position
  reader.position = body - HEADER_BYTES + DSN_OFFSET
  local shape = reader:read(SHAPE)
  reader.position = body
  reader:read_payload()
  return string.format("group=%.0f %s (%.0f,%.0f)", header.group, CODES[shape.code] or "?", shape.k,
                       shape.m)
end

function bodies.ACK(reader)
  local ack = reader:read(ACK)
  if not ack then return end
  for _ = 1, ack.nr_echoes do reader:read(ARRIVAL) end
  for _ = 1, ack.nr_blocks do reader:read(BLOCK) end
  return "next_dsn=" .. ack.next_dsn
end

local function row_of(layout, what)
  return function(reader)
    local count = 0
    while reader:read(layout) do count = count + 1 end
    return what .. "=" .. count
  end
end

bodies["Header-only"] = row_of(TRIMMED, "packets")
bodies.Notice = row_of(NOTICE, "qps")
bodies["Notice ACK"] = row_of(NOTICE_ACK, "qps")

function bodies.Slice(reader, header)
  local slice = reader:read(SLICE)
  reader:read_payload()
  return slice and string.format("dsn=%.0f offset=%.0f", header.dsn, slice.offset)
end

function bodies.Hello(reader)
  local hello = reader:read(HELLO)
  return hello and string.format("qp %.0f to %.0f", hello.sender_qpn, hello.qpn)
end

function bodies.Datagram(reader)
  local datagram = reader:read(DATAGRAM)
  reader:read_payload()
  return datagram and string.format("qp %.0f to %.0f", datagram.src_qpn, datagram.dest_qpn)
end

-- Sealing leaves the shape of parity and the fields of a slice in the clear.
local ENCRYPTED = {
  Data = true, ACK = true, ["Header-only"] = true, Hello = true, Datagram = true, Notice = true,
  ["Notice ACK"] = true,
}

local function encrypted_body(reader, header, name)
  reader:read_payload()
  return (name == "Data" and "dsn=" .. header.dsn .. " " or "") .. "sealed=" .. header.body_len
end

-- Returns the packet's summary, and where the next one starts if that is known.
local function dissect_packet(buffer, start, parent)
  local tree = parent:add(sdr, buffer(start))
  local reader = setmetatable({ buffer = buffer, tree = tree, position = start, limit = buffer:len() },
                              Reader)
  local version, type = buffer(start, 1):uint(), buffer(start + 1, 1):uint()
  if type == ECHO_REQUEST or type == ECHO_REPLY then
    local echo = reader:read(ECHO)
    if echo and type == ECHO_REPLY and bit.band(echo.flags, HAS_SEALING) ~= 0 then
      reader:read(ECHO_SEALING)
    end
    return TYPES[type]
  end
  if version ~= WIRE_VERSION then
    tree:add_proto_expert_info(other_version)
    return "Wire version " .. version
  end
  local name = TYPES[type] or "Unknown"
  local header = reader:read(COMMON) and reader:read(HEADERS[name] or IN_FLOW)
  if not header then return "Short header" end

  local finish = reader.position + header.body_len
  if finish > buffer:reported_len() then tree:add_proto_expert_info(cut_short) end
  reader.limit = math.min(finish, reader.limit)
  tree:set_len(reader.limit - start)
  reader.sealed = header.key_id ~= 0
  local read_body = reader.sealed and ENCRYPTED[name] and encrypted_body or bodies[name]
  local detail = read_body and read_body(reader, header, name)
  return name .. (header.txn and " txn=" .. header.txn or "") .. (detail and " " .. detail or ""), finish
end

-- A capture on a host holds whole GSO and GRO batches, so a frame may have many packets.
function sdr.dissector(buffer, info, tree)
  if buffer:len() < 2 then return 0 end
  local summaries, start = {}, 0
  repeat
    summaries[#summaries + 1], start = dissect_packet(buffer, start, tree)
  until not start or start + HEADER_BYTES > buffer:len()
  info.cols.protocol = "SDR"
  info.cols.info = summaries[1] .. (#summaries > 1 and ", and " .. #summaries - 1 .. " more" or "")
end

DissectorTable.get("udp.port"):add(UDP_PORT, sdr)

/* Reading a file as blocks of lines, and decoding them. A part of log-engine.js. */
(window.ComfyLogParts ??= []).push(function (R, { regex, refusal, count, toBytes, toLatin }) {
  // The package asks charset-normalizer for the encoding. A browser has nothing like it, so these rules stand in.

  const BYTE_ORDER_MARKS = {
    "\xff\xfe\0\0": "utf-32le",
    "\0\0\xfe\xff": "utf-32be",
    "\xff\xfe": "utf-16le",
    "\xfe\xff": "utf-16be",
  };
  // One character that is not ASCII, as GB 18030 divides the bytes, with the Latin letter before it.
  const GBK_CHARACTER = /[A-Za-z]?(?:[\x81-\xfe](?:[0-9][\x81-\xfe][0-9]|[\x40-\x7e\x80-\xfe])|[\x80-\xff])/g;
  // An accented Latin letter and its neighbour also form a valid pair, but a rare one, inside a word.
  const EVERYDAY_CHINESE = /^(?:[A-Za-z]?[\xa1-\xa9\xb0-\xd7]|[\xd8-\xf7])[\xa1-\xfe]$/;
  // A few short GBK words are valid UTF-8 too, and then read as letters that hardly any language uses.
  const GBK_READ_AS_UTF8 = /[\u013f\u0140\u01dd-\u0217\u0220-\u02af\u0340-\u037f]/;

  function wideEncoding(head) {
    for (const [mark, codec] of Object.entries(BYTE_ORDER_MARKS)) {
      if (head.startsWith(mark)) return codec;
    }
    const zeros = [0, 0];
    for (let i = 0; i < head.length; i++) if (head[i] === "\0") zeros[i % 2]++;
    const [few, many] = [Math.min(...zeros), Math.max(...zeros)];
    if (many > head.length / 4 && few * 8 < many) return zeros[1] > zeros[0] ? "utf-16le" : "utf-16be";
    return null;
  }

  function chineseShare(raw) {
    const characters = raw.match(GBK_CHARACTER);
    return characters.filter((character) => EVERYDAY_CHINESE.test(character)).length / characters.length;
  }

  const isRussian = (text) => /[а-яё]{3}/.test(text) && !/[^\0-\x7fА-яЁё«»№–—]|[A-Za-z][А-я]|[А-я][A-Za-z]|[а-я][А-Я]/.test(text);
  const isJapanese = (text) => /[ぁ-ヿ]{2}/.test(text) && !text.includes("\ufffd");

  /* Decodes one line, given as Latin-1. */
  function decode(raw) {
    if (!/[\x80-\xff]/.test(raw)) return raw;
    const as = (codec) => new TextDecoder(codec, { ignoreBOM: true }).decode(toBytes(raw));
    const text = as("utf-8");
    const valid = count(text, /\ufffd/g) === count(raw, /\xef\xbf\xbd/g);
    if (valid && !(GBK_READ_AS_UTF8.test(text) && chineseShare(raw) === 1)) return text;
    const other = [as("shift_jis")].find(isJapanese) ?? ["windows-1251", "ibm866"].map(as).find(isRussian);
    return other ?? as(chineseShare(raw) >= 0.7 ? "gb18030" : "windows-1252");
  }

  // source.py

  /* Gives a function from a chunk of the file to UTF-8, or to the same bytes if it is not wide. */
  function narrower(wide) {
    if (!wide) return toLatin;
    const utf8 = (text) => toLatin(new TextEncoder().encode(text));
    if (wide.startsWith("utf-16")) {
      const decoder = new TextDecoder(wide);
      return (bytes) => utf8(decoder.decode(bytes, { stream: true }));
    }
    return (bytes) => {
      const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
      let text = "";
      for (let i = 0; i + 4 <= bytes.length; i += 4) {
        const point = view.getUint32(i, wide === "utf-32le");
        text += String.fromCodePoint(point > 0x10ffff ? 0xfffd : point);
      }
      return utf8(text);
    };
  }

  const shorten = (line) =>
    line.length <= R.LINE_HEAD + R.LINE_TAIL ? line : line.slice(0, R.LINE_HEAD) + line.slice(-R.LINE_TAIL);
  const splitLines = (data) => data.split(/\r\r\n|\r\n|\r|\n/);

  const unreadBytes = (size) => (size > R.SIZE_LIMIT ? Math.floor((size - R.TAIL) / 4) * 4 : 0);

  async function* blocks(blob, name, skip) {
    async function read(from, size) {
      try {
        return new Uint8Array(await blob.slice(from, from + size).arrayBuffer());
      } catch {
        throw refusal("unreadable", name);
      }
    }
    const first = await read(0, R.SNIFF);
    const head = toLatin(first);
    for (const [reason, magic] of Object.entries(R.MAGIC)) {
      if (regex(magic, "").test(head)) throw refusal(reason, name);
    }
    const wide = wideEncoding(head);
    const sample = narrower(wide)(first);
    const zeros = count(sample.replace(/\0+$/, ""), /\0/g);
    if ((count(sample, regex(R.BINARY, "g")) + Math.floor(zeros / 4)) * 50 > sample.length) {
      throw refusal("binary", name);
    }
    const narrow = narrower(wide);
    let rest = "";
    let empty = !skip;
    for (let at = skip; at < blob.size; at += R.BLOCK) {
      let data = rest + narrow(await read(at, R.BLOCK)).replaceAll("\0", "");
      if (at === 0) data = data.replace(/^\xef\xbb\xbf/, "");
      empty = empty && !/[^ \t-\r]/.test(data);
      const held = data.slice(-2).match(/\r*$/)[0];
      const raws = splitLines(data.slice(0, data.length - held.length));
      rest = shorten(raws.pop()) + held;
      yield raws;
    }
    if (empty) throw refusal("empty", name);
    yield splitLines(rest);
  }

  return { blocks, decode, shorten, unreadBytes };
});

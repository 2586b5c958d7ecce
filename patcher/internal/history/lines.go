package history

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
)

// MaxLine is the length of the longest line that is read. A line of a type that
// does not count is passed over unread, at any length.
const MaxLine = 32 << 20

// maxWindow bounds the memory that a frame may ask for. DSH's need 2 MiB at most.
const maxWindow = 16 << 20

var errLongLine = errors.New("a line is too long")

// A lineReader reads one log after another, with the same buffers.
type lineReader struct {
	file, text *bufio.Reader
	unpacker   *zstd.Decoder
	long       []byte
}

func newLineReader() *lineReader {
	// Only a wrong option can fail.
	unpacker, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxWindow))
	return &lineReader{file: bufio.NewReaderSize(nil, 64<<10), text: bufio.NewReaderSize(nil, 64<<10), unpacker: unpacker}
}

func (r *lineReader) close() { r.unpacker.Close() }

// read calls use with each line whose start wanted accepts. The line is good only
// during the call. An error means that something was missed.
func (r *lineReader) read(ctx context.Context, log logFile, wanted func(start []byte) bool, use func(line []byte)) (missed error) {
	file, err := os.Open(log.path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()

	if _, err := file.Seek(log.skip, io.SeekStart); err != nil {
		return err
	}
	r.file.Reset(file)
	r.text.Reset(r.file)
	if log.skip > 0 {
		r.skipPart(log.packed)
	}
	if log.packed {
		if err := r.unpacker.Reset(r.file); err != nil {
			return err
		}
		r.text.Reset(r.unpacker)
	}
	for {
		line, err := r.text.ReadSlice('\n')
		keep := wanted(line)
		if errors.Is(err, bufio.ErrBufferFull) {
			line, err = r.rest(line, keep)
		}
		switch {
		case keep && len(line) > MaxLine:
			missed = errLongLine
		case keep:
			use(line)
		}
		if err == nil {
			continue
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
		if end := bytes.TrimSpace(line); len(end) > 0 && end[len(end)-1] != '}' {
			return io.ErrUnexpectedEOF
		}
		return missed
	}
}

// skipPart passes over the rest of a line or a zstd frame whose start was skipped.
func (r *lineReader) skipPart(packed bool) {
	mark := "\n"
	if packed {
		mark = "\x28\xB5\x2F\xFD"
	}
	for next, err := r.file.Peek(len(mark)); err == nil && string(next) != mark; next, err = r.file.Peek(len(mark)) {
		_, _ = r.file.Discard(1) // Peek has it.
	}
}

// rest reads to the end of a line that has filled the buffer. If keep is set, it
// returns the line, cut one byte past MaxLine. Otherwise it returns the last part.
func (r *lineReader) rest(start []byte, keep bool) (line []byte, err error) {
	if keep {
		if r.long == nil {
			// Pages cost nothing until they are filled, and growing would leave copies behind.
			r.long = make([]byte, MaxLine+1)
		}
		line = r.long[:copy(r.long, start)]
	}
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = r.text.ReadSlice('\n'); keep {
			line = r.long[:len(line)+copy(r.long[len(line):], part)]
		} else {
			line = part
		}
	}
	return line, err
}

package asar

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Verify checks data against the integrity record of the named file: the hash
// of the whole and of each block. It returns nil if the file has no such record,
// and wraps [ErrIntegrity] if the record is malformed or does not match.
func (r *Reader) Verify(name string, data []byte) error {
	rec, err := r.findFile("verify", name)
	if err != nil {
		return err
	}
	sums, err := r.integrity(rec)
	if sums != nil {
		err = sums.verify(r.header, data)
	}
	return pathError("verify", name, err)
}

// An integrity is a file's integrity record.
type integrity struct {
	hash, blocks span
	blockSize    int
}

// integrity returns the integrity record in rec, or nil if there is none.
func (r *Reader) integrity(rec record) (*integrity, error) {
	if rec.integrity.in(r.header).Kind() != '{' {
		return nil, nil
	}
	var algorithm, hash, blockSize, blocks span
	err := members(r.header, rec.integrity, map[string]*span{
		"algorithm": &algorithm, "hash": &hash, "blockSize": &blockSize, "blocks": &blocks,
	})
	if err != nil {
		return nil, err
	}
	size, ok := parseSize(blockSize.in(r.header))
	if !ok || size == 0 || text(algorithm.in(r.header)) != "SHA256" ||
		hash.in(r.header).Kind() != '"' || blocks.in(r.header).Kind() != '[' {
		return nil, fmt.Errorf("%w: the record is not a complete SHA256 one", ErrIntegrity)
	}
	return &integrity{hash, blocks, int(size)}, nil
}

func (in *integrity) verify(header, data []byte) error {
	if have, want := hash(data), text(in.hash.in(header)); have != want {
		return fmt.Errorf("%w: the SHA-256 is %s, and the header says %.64q", ErrIntegrity, have, want)
	}
	s := newScanner(header, in.blocks)
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	nextIs := func(block []byte) bool {
		v, err := s.ReadValue()
		return err == nil && text(v) == hash(block)
	}
	errBlocks := fmt.Errorf("%w: the hashes of the blocks differ from the header's", ErrIntegrity)
	for block := range slices.Chunk(data, in.blockSize) {
		if !nextIs(block) {
			return errBlocks
		}
	}
	// An empty file has one empty block. Before 4.1.1, @electron/asar also gave
	// one to a file that fills its last block.
	if len(data)%in.blockSize == 0 && s.PeekKind() != ']' && !nextIs(nil) {
		return errBlocks
	}
	if s.PeekKind() != ']' {
		return errBlocks
	}
	return nil
}

// edits returns the changes that make the record describe data.
func (in *integrity) edits(data []byte) ([]edit, error) {
	const perBlock = 2*sha256.Size + len(`"",`)
	if len(data)/in.blockSize > MaxHeaderSize/perBlock {
		return nil, errHeaderSize
	}
	blocks := []byte{'['}
	for at := 0; at == 0 || at < len(data); at += in.blockSize {
		blocks = fmt.Appendf(blocks, "%q,", hash(data[at:min(at+in.blockSize, len(data))]))
	}
	blocks[len(blocks)-1] = ']'
	return []edit{{in.hash, fmt.Appendf(nil, "%q", hash(data))}, {in.blocks, blocks}}, nil
}

// hash returns the SHA-256 of the joined parts, in lower-case hex.
func hash(parts ...[]byte) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

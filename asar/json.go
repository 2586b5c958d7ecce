package asar

import (
	"bytes"
	"fmt"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// A span is where a JSON value lies in the header. The zero span stands for a
// missing value.
type span struct{ start, end uint32 }

func (s span) in(header []byte) jsontext.Value { return header[s.start:s.end] }

// A scanner walks over a part of the header without copying it.
type scanner struct {
	*jsontext.Decoder
	base uint32 // where the part starts
}

func newScanner(header []byte, part span) scanner {
	// Only a bytes.Buffer is decoded in place.
	dec := jsontext.NewDecoder(bytes.NewBuffer(part.in(header)),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return scanner{dec, part.start}
}

// offset returns the position in the header after what was last read.
func (s scanner) offset() uint32 { return s.base + uint32(s.InputOffset()) }

// value steps over the next value.
func (s scanner) value() (span, error) {
	v, err := s.ReadValue()
	end := s.offset()
	return span{end - uint32(len(v)), end}, err
}

// object reads the next value. If it is an object, each of its keys goes to
// member, which must read the key's value.
func (s scanner) object(member func(key string) error) (span, error) {
	if s.PeekKind() != '{' {
		return s.value()
	}
	if _, err := s.ReadToken(); err != nil {
		return span{}, err
	}
	start := s.offset() - 1
	for s.PeekKind() != '}' {
		key, err := s.ReadValue()
		if err != nil {
			return span{}, err
		}
		if len(key) > MaxNameSize+len(`""`) {
			return span{}, fmt.Errorf("%w: a name is longer than %d bytes", ErrLimit, MaxNameSize)
		}
		if err := member(text(key)); err != nil {
			return span{}, err
		}
	}
	_, err := s.ReadToken()
	return span{start, s.offset()}, err
}

// members finds the values of some keys in an object of the header.
func members(header []byte, object span, want map[string]*span) error {
	s := newScanner(header, object)
	_, err := s.object(func(key string) error {
		value, err := s.value()
		if found := want[key]; found != nil {
			*found = value
		}
		return err
	})
	return err
}

// text returns the string in v, or "" if v is not a string of valid Unicode
// within MaxNameSize. The result may share memory with the header, which is
// never written to.
func text(v jsontext.Value) string {
	if len(v) < 2 || len(v) > MaxNameSize+len(`""`) || v[0] != '"' {
		return ""
	}
	s := v[1 : len(v)-1]
	if bytes.IndexByte(s, '\\') >= 0 || !utf8.Valid(s) {
		var err error
		if s, err = jsontext.AppendUnquote(nil, v); err != nil {
			return ""
		}
	}
	return unsafe.String(unsafe.SliceData(s), len(s))
}

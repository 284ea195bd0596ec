package wire

import "errors"

// maxReplyElements bounds the elements of all the lists in one message of a
// guest's. One byte of CBOR can decode to a struct of a hundred, so [MaxFrame] is not enough.
const maxReplyElements = 1 << 18

// checkElements reads only the heads of the items, and leaves other faults to the decoder.
func checkElements(data []byte) error {
	const byteString, textString, list = 2, 3, 4
	const oneByte, eightBytes = 24, 27
	left := uint64(maxReplyElements)
	for len(data) > 0 {
		major, n := data[0]>>5, uint64(data[0]&0x1f)
		if data = data[1:]; n > eightBytes {
			return errors.New("malformed message: an item has no length")
		}
		if n >= oneByte {
			width := min(1<<(n-oneByte), len(data))
			n = 0
			for _, b := range data[:width] {
				n = n<<8 | uint64(b)
			}
			data = data[width:]
		}
		switch {
		case major == byteString || major == textString:
			data = data[min(n, uint64(len(data))):]
		case major == list && n > left:
			return Errorf("too_large", "a message of the machine lists more than %d things", maxReplyElements).Hintf("Ask for less at once.")
		case major == list:
			left -= n
		}
	}
	return nil
}

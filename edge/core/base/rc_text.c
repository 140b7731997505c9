#include "rc_text.h"

rc_text rc_text_of(const char *string) {
    rc_text text = {string, string};
    while (*text.end != '\0') {
        text.end++;
    }
    return text;
}

rc_text rc_text_trim(rc_text text) {
    while (rc_text_skip(&text, ' ')) {
    }
    while (text.end > text.at && text.end[-1] == ' ') {
        text.end--;
    }
    return text;
}

bool rc_text_skip(rc_text *text, char c) {
    bool there = text->at < text->end && *text->at == c;
    text->at += there;
    return there;
}

rc_text rc_text_until(rc_text *text, char separator) {
    rc_text front = {text->at, text->at};
    while (front.end < text->end && *front.end != separator) {
        front.end++;
    }
    text->at = front.end + (front.end < text->end);
    return front;
}

rc_text rc_text_word(rc_text *text) {
    *text = rc_text_trim(*text);
    rc_text word = rc_text_until(text, ' ');
    *text = rc_text_trim(*text);
    return word;
}

bool rc_text_pair(rc_text *text, rc_text *name, rc_text *value) {
    *name = rc_text_trim(rc_text_until(text, '='));
    *value = rc_text_word(text);
    if (rc_text_equals(*value, "-") || rc_text_equals(*value, "+")) {
        value->end = rc_text_word(text).end;
    }
    rc_text rest = *value;
    return rc_text_size(*name) > 0 && rc_text_size(*value) > 0 && rc_text_until(&rest, '=').end == value->end;
}

bool rc_text_equals(rc_text text, const char *string) {
    while (*string != '\0' && rc_text_skip(&text, *string)) {
        string++;
    }
    return *string == '\0' && text.at == text.end;
}

bool rc_text_equals_any_case(rc_text text, rc_text other) {
    while (text.at < text.end && other.at < other.end &&
           rc_text_lower(*text.at) == rc_text_lower(*other.at)) {
        text.at++;
        other.at++;
    }
    return text.at == text.end && other.at == other.end;
}

/* Takes off the next letter or digit, in lower case; NUL at the end. Any byte beyond ASCII counts as one. */
static char take_alphanumeric(rc_text *text) {
    while (text->at < text->end) {
        char c = rc_text_lower(*text->at++);
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (uint8_t)c > 0x7f) {
            return c;
        }
    }
    return '\0';
}

bool rc_text_skip_resembling(rc_text *text, rc_text prefix) {
    rc_text rest = *text;
    for (char c; (c = take_alphanumeric(&prefix)) != '\0';) {
        if (c != take_alphanumeric(&rest)) {
            return false;
        }
    }
    *text = rest;
    return true;
}

bool rc_text_resembles(rc_text text, rc_text other) {
    return rc_text_skip_resembling(&text, other) && take_alphanumeric(&text) == '\0';
}

int32_t rc_text_find(rc_text word, const char *words) {
    rc_text rest = rc_text_of(words);
    for (int32_t index = 0; rest.at < rest.end; index++) {
        if (rc_text_equals_any_case(word, rc_text_until(&rest, ' '))) {
            return index;
        }
    }
    return -1;
}

rc_text rc_text_nth(const char *words, uint32_t index) {
    rc_text rest = rc_text_of(words);
    while (index-- > 0) {
        rc_text_until(&rest, ' ');
    }
    return rc_text_until(&rest, ' ');
}

static bool take_digit(rc_text *text, uint32_t *digit) {
    bool there = text->at < text->end && *text->at >= '0' && *text->at <= '9';
    *digit = there ? (uint32_t)(*text->at++ - '0') : 0;
    return there;
}

static bool take_minus(rc_text *text) {
    return !rc_text_skip(text, '+') && rc_text_skip(text, '-');
}

/* An `e` with no digits after it is left alone: it may start a unit. */
static int32_t take_exponent(rc_text *text) {
    rc_text rest = *text;
    int32_t exponent = 0;
    if (!rc_text_skip(&rest, 'e') && !rc_text_skip(&rest, 'E')) {
        return 0;
    }
    bool negative = take_minus(&rest);
    for (uint32_t digit; take_digit(&rest, &digit); *text = rest) {
        exponent = exponent < 10000 ? exponent * 10 + (int32_t)digit : exponent;
    }
    return negative ? -exponent : exponent;
}

bool rc_text_number(rc_text *text, int32_t decimals, int32_t *value) {
    bool negative = take_minus(text), any = false, fraction = false;
    *text = rc_text_trim(*text);
    uint64_t digits = 0;
    for (;;) {
        uint32_t digit;
        if (take_digit(text, &digit)) {
            /* Digits after the eleventh cannot change how ten of them round. */
            bool kept = digits < 100000000000u;
            digits = kept ? digits * 10 + digit : digits;
            decimals += !kept - fraction;
            any = true;
        } else if (!fraction && rc_text_skip(text, '.')) {
            fraction = true;
        } else {
            break;
        }
    }
    for (decimals += take_exponent(text); decimals > 0 && digits > 0 && digits <= INT32_MAX; decimals--) {
        digits *= 10;
    }
    for (; decimals < 0 && digits > 0; decimals++) {
        digits = (digits + (decimals == -1 ? 5 : 0)) / 10;
    }
    if (!any || digits > INT32_MAX) {
        return false;
    }
    *value = negative ? -(int32_t)digits : (int32_t)digits;
    return true;
}

bool rc_text_count(rc_text text, uint32_t min, uint32_t max, uint32_t *count) {
    uint32_t size = rc_text_size(text), digit;
    for (*count = 0; take_digit(&text, &digit);) {
        *count = *count * 10 + digit;
    }
    bool whole = size > 0 && size <= 9 && text.at == text.end; /* nine digits cannot wrap */
    return whole && *count >= min && *count <= max;
}

static bool take_hex(rc_text *text, uint32_t digits, uint32_t *value) {
    for (*value = 0; digits > 0; digits--) {
        uint32_t digit;
        if (!take_digit(text, &digit)) {
            char letter = text->at < text->end ? rc_text_lower(*text->at++) : ' ';
            if (letter < 'a' || letter > 'f') {
                return false;
            }
            digit = (uint32_t)(letter - 'a' + 10);
        }
        *value = *value << 4 | digit;
    }
    return true;
}

bool rc_text_hex(rc_text text, uint32_t *value) {
    return take_hex(&text, 8, value) && text.at == text.end;
}

char *rc_text_spell(char *end, uint64_t value, int32_t min_digits) {
    for (; value > UINT32_MAX; value /= 10, min_digits--) {
        *--end = (char)('0' + value % 10);
    }
    for (uint32_t rest = (uint32_t)value; rest > 0 || min_digits > 0; rest /= 10, min_digits--) {
        *--end = (char)('0' + rest % 10);
    }
    return end;
}

char *rc_text_copy(char *to, rc_text text) {
    while (text.at < text.end) {
        *to++ = *text.at++;
    }
    *to = '\0';
    return to;
}

bool rc_text_is_printable(const char *string) {
    uint32_t expected = 0; /* continuation bytes */
    for (; *string != '\0'; string++) {
        uint8_t byte = (uint8_t)*string;
        bool continues = byte >> 6 == 2;
        if (byte < ' ' || byte == 0x7f || byte > 0xf4 || continues != (expected > 0)) {
            return false;
        }
        expected = continues ? expected - 1 : (uint32_t)((byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0));
    }
    return expected == 0;
}

bool rc_text_unescape(rc_text text, char *string, uint32_t room) {
    uint32_t length = 0;
    while (text.at < text.end) {
        uint32_t byte = (uint8_t)*text.at++;
        if ((byte == '%' && !take_hex(&text, 2, &byte)) || byte == 0 || length + 1 >= room) {
            return false;
        }
        string[length++] = (char)byte;
    }
    string[length] = '\0';
    return rc_text_is_printable(string);
}

static uint32_t sextet(char c) {
    return c >= 'a' && c <= 'z'   ? (uint32_t)(c - 'a' + 26)
           : c >= 'A' && c <= 'Z' ? (uint32_t)(c - 'A')
           : c >= '0' && c <= '9' ? (uint32_t)(c - '0' + 52)
           : c == '+'             ? 62
           : c == '/'             ? 63
                                  : 64;
}

uint32_t rc_text_base64(rc_text text, uint8_t *bytes, uint32_t room) {
    uint32_t count = 0, bits = 0, held = 0;
    while (text.end > text.at && text.end[-1] == '=') {
        text.end--;
    }
    for (; text.at < text.end; text.at++) {
        uint32_t six = sextet(*text.at);
        if (six > 63 || count == room) {
            return 0;
        }
        bits = bits << 6 | six;
        held += 6;
        if (held >= 8) {
            held -= 8;
            bytes[count++] = (uint8_t)(bits >> held);
        }
    }
    return count;
}

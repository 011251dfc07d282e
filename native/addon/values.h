// JavaScript values in and out of C++.
#pragma once
#include <node_api.h>

#include "device.h"

namespace lanegate {

struct Value {
  napi_env env;
  napi_value raw;

  static void check(napi_status status, const char* expected) {
    if (status != napi_ok) throw Failure("bad_argument", std::string("Expected ") + expected);
  }

  bool is_absent() const {
    napi_valuetype type;
    check(napi_typeof(env, raw, &type), "a value");
    return type == napi_undefined || type == napi_null;
  }

  double number() const {
    double value;
    check(napi_get_value_double(env, raw, &value), "a number");
    return value;
  }

  size_t size() const { return static_cast<size_t>(number()); }

  bool boolean() const {
    bool value;
    check(napi_get_value_bool(env, raw, &value), "true or false");
    return value;
  }

  std::string string() const {
    size_t length;
    check(napi_get_value_string_utf8(env, raw, nullptr, 0, &length), "a string");
    std::string text(length, '\0');
    napi_get_value_string_utf8(env, raw, text.data(), length + 1, nullptr);
    return text;
  }

  struct Bytes {
    void* data;
    size_t length;
    std::string copy() const { return length ? std::string(static_cast<char*>(data), length) : std::string(); }
  };

  Bytes bytes() const {
    Bytes bytes{};
    check(napi_get_typedarray_info(env, raw, nullptr, &bytes.length, &bytes.data, nullptr, nullptr), "a Uint8Array");
    return bytes;
  }

  Value operator[](const char* key) const {
    napi_value value;
    check(napi_get_named_property(env, raw, key, &value), "an object");
    return {env, value};
  }

  std::vector<Value> items() const {
    uint32_t length;
    check(napi_get_array_length(env, raw, &length), "an array");
    std::vector<Value> values(length, *this);
    for (uint32_t i = 0; i < length; i++) check(napi_get_element(env, raw, i, &values[i].raw), "an array");
    return values;
  }

  std::vector<std::string> strings() const {
    std::vector<std::string> texts;
    for (const Value& item : items()) texts.push_back(item.string());
    return texts;
  }

  std::shared_ptr<Object>& handle() const {
    void* data;
    check(napi_get_value_external(env, raw, &data), "a handle");
    return *static_cast<std::shared_ptr<Object>*>(data);
  }

  template <class T>
  std::shared_ptr<T> object() const {
    auto object = std::dynamic_pointer_cast<T>(handle());
    if (!object) throw Failure("bad_argument", "A device, buffer, kernel or cycle was used after its release");
    return object;
  }
};

struct Make {
  napi_env env;

  napi_value null() const {
    napi_value value;
    napi_get_null(env, &value);
    return value;
  }

  napi_value number(double number) const {
    napi_value value;
    napi_create_double(env, number, &value);
    return value;
  }

  napi_value string(const std::string& text) const {
    napi_value value;
    napi_create_string_utf8(env, text.data(), text.size(), &value);
    return value;
  }

  napi_value known(int64_t count) const { return count == UNKNOWN ? null() : number(static_cast<double>(count)); }
  napi_value known(const std::string& text) const { return text.empty() ? null() : string(text); }

  napi_value bytes(const std::string& data) const {
    napi_value value;
    napi_create_buffer_copy(env, data.size(), data.data(), nullptr, &value);
    return value;
  }

  napi_value object(std::initializer_list<std::pair<const char*, napi_value>> fields) const {
    napi_value value;
    napi_create_object(env, &value);
    for (const auto& [key, field] : fields) napi_set_named_property(env, value, key, field);
    return value;
  }

  template <class Items, class Convert>
  napi_value array(const Items& items, Convert convert) const {
    napi_value value;
    napi_create_array(env, &value);
    uint32_t index = 0;
    for (const auto& item : items) napi_set_element(env, value, index++, convert(item));
    return value;
  }

  napi_value handle(std::shared_ptr<Object> object) const {
    napi_value value;
    auto drop = [](auto, void* data, void*) { delete static_cast<std::shared_ptr<Object>*>(data); };
    napi_create_external(env, new std::shared_ptr<Object>(std::move(object)), drop, nullptr, &value);
    return value;
  }
};

}  // namespace lanegate

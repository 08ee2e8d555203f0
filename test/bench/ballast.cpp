// Some 0.7 MB of debug information for each time that it is linked.
#include <map>
#include <regex>
#include <string>
__attribute__((used)) static bool matches(const std::string &text,
                                          std::map<std::string, std::regex> &known)
{
    return std::regex_search(text, known.try_emplace(text, text).first->second);
}

// What the files of the ACL runtime calls share.
#pragma once

#include <map>

#include "acl/acl.h"
#include "core.h"

namespace ascrun {

// Warns, leaves the message for aclGetRecentErrMsg, and returns the code. The message holds no percent sign.
aclError Refuse(aclError code, const char* message, Site site = NO_SITE);

template <typename T>
aclError Answer(T* result, Exactly<T> value)
{
    if (result == nullptr) {
        return Refuse(ACL_ERROR_INVALID_PARAM, "an ACL call was given a null pointer for its result");
    }
    *result = value;
    return ACL_SUCCESS;
}

// For each stream, how many of its launches come before some point.
using Progress = std::map<aclrtStream, uint64_t>;

// The point that a stream has reached, with what it was told to wait for. False for an unknown stream.
bool ProgressOf(aclrtStream stream, Progress& progress);
bool MakeStreamWait(aclrtStream stream, const Progress& progress);

// The host has waited for that point, so it may read what was computed before.
void NoteFinished(const Progress& progress);

} // namespace ascrun

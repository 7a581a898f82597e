// Nothing refers to this object, so only a whole archive keeps it.
extern "C" int registered;
inline const int count = ++registered;

#include "resources/resource_mgr.h"

#include "resources/tensor_resource.h"
#include "tests/support/testing.h"

namespace headrace::testing {
namespace {

StatusOr<ResourcePtr> NewConstant() {
  return std::make_shared<ConstantResource>(Tensor::Scalar(1));
}

TEST(ResourceMgr, LookupOrCreateMakesOnePerNameAndContainer) {
  ResourceMgr manager;
  const Held first = Ok(manager.LookupOrCreate("", "x", "constant", NewConstant));
  EXPECT_EQ(first.handle.container, "localhost");
  EXPECT_EQ(Ok(manager.LookupOrCreate("localhost", "x", "constant", NewConstant)).resource,
            first.resource);
  EXPECT_NE(Ok(manager.LookupOrCreate("other", "x", "constant", NewConstant)).resource,
            first.resource);
  EXPECT_TRUE(Fails(manager.LookupOrCreate("", "y", "constant", [] { return DataError("no"); }),
                    DataError));
  EXPECT_TRUE(
      Fails(manager.Lookup("", "y", "constant"), ResourceError, {"\"y\"", "\"localhost\""}));
}

TEST(ResourceMgr, HandlesAreTyped) {
  ResourceMgr manager;
  const Held held = Ok(manager.LookupOrCreate("c", "x", "constant", NewConstant));
  EXPECT_EQ(Ok(manager.Resolve<ConstantResource>(held.handle)), held.resource);
  EXPECT_TRUE(Fails(manager.Resolve<VariableResource>(held.handle), ResourceError,
                    {"variable \"x\" in container \"c\"", "of type constant"}));
}

TEST(ResourceMgr, DeleteMakesHandlesStaleAndResetOnlyForgetsNames) {
  ResourceMgr manager;
  const Held deleted = Ok(manager.LookupOrCreate("", "x", "constant", NewConstant));
  ASSERT_OK(manager.Delete("", "x"));
  EXPECT_TRUE(Fails(manager.Delete("", "x"), ResourceError));
  EXPECT_TRUE(Fails(manager.Resolve(deleted.handle), ResourceError, {"does not exist"}));
  const Held successor = Ok(manager.LookupOrCreate("", "x", "constant", NewConstant));
  EXPECT_TRUE(Fails(manager.Resolve(deleted.handle), ResourceError, {"stale"}));
  manager.Reset("");
  EXPECT_FALSE(manager.Lookup("", "x", "constant").ok());
  EXPECT_OK(manager.Resolve(successor.handle));
}

TEST(ResourceMgr, APrivateResourceLivesOnlyWhileItIsHeld) {
  ResourceMgr manager;
  ResourceMgr other;
  Held held = manager.AddPrivate(Ok(NewConstant()));
  EXPECT_FALSE(other.Resolve(held.handle).ok());
  other.Bind(held);
  EXPECT_EQ(Ok(other.Resolve(held.handle)), held.resource);
  held.resource.reset();
  EXPECT_TRUE(Fails(manager.Resolve(held.handle), ResourceError, {"unnamed constant"}));
}

}  // namespace
}  // namespace headrace::testing
